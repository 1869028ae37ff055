// Whether Claude Code is logged in, who pays, and what its settings will keep a call from doing.
import { probe } from '../../jobs/sandbox/probe';
import type { Diagnosis } from '../../policy/diagnosis';
import { isObject, listAt, textAt, tryParseJson } from '../../text/json';
import type { AgentInvocation } from '../adapter';
import { billedTo, optionValues } from '../settings';
import { type SettingsFile, settingsOf, whyNoHook } from './settings';

const subject = 'settings';

export async function examine(agent: AgentInvocation): Promise<Diagnosis[]> {
  const files = await settingsOf(agent);
  const reading = checkReading({ ...agent, access: 'read' }, files);
  if (agent.access === 'read') return [await checkLogin(agent), ...checkSyntax(files), ...reading];
  // An agent that writes may well review too.
  const found = [...checkSyntax(files), ...checkRules(files), ...checkWriting(agent, files), ...reading];
  const fine: Diagnosis = { subject, level: 'ok', detail: 'No rule forbids all edits.' };
  return [await checkLogin(agent), ...(found.length > 0 ? found : [fine])];
}

async function checkLogin(agent: AgentInvocation): Promise<Diagnosis> {
  const subject = 'login';
  // These can choose another provider or key.
  const flags = [
    ...['--settings', '--setting-sources'].flatMap((flag) =>
      optionValues(agent.args, flag).flatMap((value) => [flag, value]),
    ),
    ...agent.args.filter((arg) => arg === '--bare'),
  ];
  const status = tryParseJson((await probe(agent, ...flags, 'auth', 'status')).stdout);
  if (!isObject(status)) {
    const detail = '`claude auth status` gave no answer, so the login is unchecked.';
    return { subject, level: 'warning', detail, fix: 'Run `claude update`.' };
  }
  if (status.loggedIn !== true) {
    const fix = 'Run `claude auth login`, or set ANTHROPIC_API_KEY.';
    return { subject, level: 'failure', detail: 'Claude Code is not logged in.', fix };
  }
  const provider = textAt(status, 'apiProvider') ?? 'firstParty';
  const key = textAt(status, 'apiKeySource');
  if (provider !== 'firstParty') return billedTo(`your ${provider} account`);
  if (key) return billedTo(`the API key from ${key}, not to a subscription`);
  return billedTo(`your Claude login (${textAt(status, 'email') ?? textAt(status, 'authMethod')})`);
}

/** In a call, Claude Code passes over such a file without a word. */
const checkSyntax = (files: SettingsFile[]): Diagnosis[] =>
  files
    .filter(({ settings }) => settings === undefined)
    .map(({ file }) => ({
      subject,
      level: 'warning',
      detail: `${file} is not valid JSON, so its rules, hooks and provider won't apply.`,
      fix: 'Correct it. It can have no comments or trailing commas.',
    }));

const rulesIn = (files: SettingsFile[], list: string): { rule: string; place: string }[] =>
  files.flatMap(({ file, settings }) =>
    listAt(settings, 'permissions', list).map((rule) => ({
      rule: String(rule),
      place: `"${String(rule)}" under permissions.${list} in ${file}`,
    })),
  );

/** A `deny` or `ask` rule outranks the permission that the command line grants. */
function checkRules(files: SettingsFile[]): Diagnosis[] {
  return [...rulesIn(files, 'deny'), ...rulesIn(files, 'ask')].flatMap(({ rule, place }): Diagnosis[] => {
    const tool = /^(Edit|Write|Bash)(\((\.?\/)?\*\*?(\/\*)?\))?$/.exec(rule)?.[1];
    if (!tool) return [];
    const [level, what] =
      tool === 'Bash' ? (['warning', 'running commands'] as const) : (['failure', 'writing files'] as const);
    return [{ subject, level, detail: `${place} stops it from ${what}.`, fix: 'Remove that rule or narrow it.' }];
  });
}

function checkWriting(agent: AgentInvocation, files: SettingsFile[]): Diagnosis[] {
  const cause = whyNoHook(agent, files);
  if (!cause) return [];
  const detail = `Because of ${cause}, execgraph can't approve edits of the files that Claude Code protects, such as .npmrc and .husky/.`;
  return [
    {
      subject,
      level: 'warning',
      detail,
      fix: 'If a node must write one, remove that, or give the node another `agent`.',
    },
  ];
}

function checkReading(agent: AgentInvocation, files: SettingsFile[]): Diagnosis[] {
  const cause = whyNoHook(agent, files);
  const allowed = rulesIn(files, 'allow').find(({ rule }) => /^Bash\b/.test(rule));
  if (!cause || !allowed) return [];
  const detail = `Because of ${cause}, ${allowed.place} also holds for reviewers, who could write with it.`;
  return [{ subject, level: 'warning', detail, fix: 'Remove either. A review that changes a file is thrown away.' }];
}
