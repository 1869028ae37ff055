import { join, resolve, sep } from 'node:path';
import { probe } from '../os/programs';
import type { Diagnosis } from '../policy/diagnosis';
import type { AgentFailure } from '../policy/endings';
import { amountAt, isObject, listAt, sum, textAt, tryParseJson, valueAt } from '../text/json';
import { type Adapter, type AgentInvocation, type Output, type Reading, SILENCE_MS } from './adapter';
import { providerFailure } from './failures';
import { does, says } from './narration';
import { billedTo, homeOf, readSettings } from './settings';

const MODELS = { fast: 'haiku', standard: 'sonnet', capable: 'opus' };
const EDIT_TOOLS = ['Edit', 'Write'];
const REPORT_TOOL = 'StructuredOutput';

const PERMISSIONS = {
  write: ['--permission-mode', 'acceptEdits', '--tools', 'Read,Grep,Glob,Edit,Write,Bash', '--allowedTools', 'Bash'],
  // In this mode the shell runs only what Claude Code knows to be read-only, such as `git diff`.
  read: ['--permission-mode', 'dontAsk', '--tools', 'Read,Grep,Glob,Bash'],
};

export const claude: Adapter = {
  program: { name: 'claude', install: 'npm install -g @anthropic-ai/claude-code' },
  capabilities: { resumes: true, reportsUsd: true, reportsTokens: true },
  silenceMs: SILENCE_MS,

  launch: ({ command, args, access, tier, model, readable, prompt, schema, conversationId, budgetUsd }) => ({
    argv: [
      ...command,
      ...['-p', '--output-format', 'stream-json', '--verbose', '--model', model ?? MODELS[tier]],
      ...[...PERMISSIONS[access], '--permission-prompts', 'none'],
      ...readable.map((folder) => `--add-dir=${folder}`),
      // A repository's hooks and MCP servers would otherwise run with no question asked.
      ...['--settings', '{"disableAllHooks":true}', '--strict-mcp-config', '--json-schema', schema],
      ...(conversationId ? ['--resume', conversationId] : []),
      ...(budgetUsd === undefined ? [] : ['--max-budget-usd', Math.max(budgetUsd, 0.0001).toFixed(4)]),
      ...args,
    ],
    // Our sentence comes first, since a prompt that starts with a slash runs as a command.
    stdin: `End this task by giving your report to the ${REPORT_TOOL} tool.\n\n${prompt}`,
    // Its own ten retries take three minutes; the run waits out a longer failure durably.
    env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1', CLAUDE_CODE_MAX_RETRIES: '3' },
  }),

  read,
  narrate,
  examine: async (agent) => [await checkLogin(agent), ...(agent.access === 'write' ? await checkSettings(agent) : [])],
};

const blocksOf = (event: unknown): unknown[] => listAt(event, 'message', 'content');

async function read({ events, stderr, cwd }: Output): Promise<Reading> {
  const reading: Reading = {};
  const edits = new Edits(cwd);
  let apiError: string | undefined;
  let resetsAt: number | undefined;
  for await (const event of events) {
    edits.observe(event);
    switch (valueAt(event, 'type')) {
      case 'system':
        if (valueAt(event, 'subtype') === 'init') reading.conversationId = textAt(event, 'session_id');
        break;
      case 'assistant':
        apiError = textAt(event, 'error');
        for (const block of blocksOf(event)) {
          // Keep the report in case the process dies before its result. A later tool call discards it.
          if (valueAt(block, 'type') !== 'tool_use') continue;
          reading.report = valueAt(block, 'name') === REPORT_TOOL ? JSON.stringify(valueAt(block, 'input')) : undefined;
        }
        break;
      case 'rate_limit_event': {
        const info = valueAt(event, 'rate_limit_info');
        resetsAt = valueAt(info, 'status') === 'rejected' ? amountAt(info, 'resetsAt') : undefined;
        break;
      }
      case 'result':
        reading.total = usageOf(event);
        if (valueAt(event, 'is_error') === true) reading.failure = failureOf(event, apiError, resetsAt);
        else
          reading.report =
            JSON.stringify(valueAt(event, 'structured_output')) ?? reading.report ?? textAt(event, 'result');
    }
  }
  const unresumable = reading.conversationId === undefined && /No conversation found|--resume requires/.test(stderr);
  return { ...reading, unresumable, editsDenied: edits.denial };
}

/** Tracks edits in the workspace, to tell settings that forbid all edits from the refusal of one path. */
class Edits {
  private readonly pending = new Set<unknown>();
  private refusal: string | undefined;
  private succeeded = false;

  constructor(private readonly workspace: string) {}

  observe(event: unknown): void {
    for (const block of blocksOf(event)) {
      if (this.isEdit(block)) this.pending.add(valueAt(block, 'id'));
      if (!this.pending.delete(valueAt(block, 'tool_use_id'))) continue;
      const answer = textAt(block, 'content') ?? '';
      if (valueAt(block, 'is_error') !== true) this.succeeded = true;
      else if (/permission|denied|No such tool/i.test(answer))
        this.refusal = answer.replace(/<\/?tool_use_error>/g, '');
    }
  }

  get denial(): string | undefined {
    return this.succeeded || !this.refusal ? undefined : `Claude Code's settings refused its edits: ${this.refusal}`;
  }

  private isEdit(block: unknown): boolean {
    const path = resolve(this.workspace, textAt(block, 'input', 'file_path') ?? '');
    return EDIT_TOOLS.includes(textAt(block, 'name') ?? '') && path.startsWith(this.workspace + sep);
  }
}

function usageOf(result: unknown): Reading['total'] {
  const byModel = valueAt(result, 'modelUsage');
  const counts = ['inputTokens', 'outputTokens', 'cacheReadInputTokens', 'cacheCreationInputTokens'];
  const tokens = isObject(byModel)
    ? (sum(Object.values(byModel).flatMap((model) => counts.map((count) => amountAt(model, count)))) ?? 0)
    : null;
  return { usd: amountAt(result, 'total_cost_usd'), tokens };
}

/** `apiError` is that of the last assistant event: a failed request's result has the subtype "success". */
function failureOf(result: unknown, apiError: string | undefined, resetsAt: number | undefined): AgentFailure {
  const subtype = textAt(result, 'subtype');
  const detail = textAt(result, 'result') || listAt(result, 'errors').join(' ') || 'Claude Code failed.';
  if (subtype === 'error_max_budget_usd') return { kind: 'over_budget', detail };
  if (subtype === 'error_max_structured_output_retries') return { kind: 'invalid_report', detail };
  switch (apiError) {
    case undefined:
    case 'model_not_found':
    case 'invalid_request':
      return { kind: 'died', detail };
    case 'authentication_failed':
      return { kind: 'no_login', detail };
    case 'billing_error':
      return { kind: 'no_credit', detail };
    case 'rate_limit':
      return { kind: 'limit', detail, ...(resetsAt && { resetsAt: resetsAt * 1000 }) };
    case 'server_error':
      return { kind: 'outage', detail };
    default:
      return providerFailure(detail, amountAt(result, 'api_error_status'));
  }
}

function narrate(event: unknown): string[] {
  switch (valueAt(event, 'type')) {
    case 'assistant':
      return blocksOf(event).flatMap((block) =>
        valueAt(block, 'type') === 'tool_use' ? narrateTool(block) : says(textAt(block, 'text')),
      );
    case 'user':
      return blocksOf(event).flatMap((block) =>
        valueAt(block, 'is_error') ? does('error', textAt(block, 'content')) : [],
      );
    case 'system':
      return valueAt(event, 'subtype') === 'api_retry' ? does('waits', `to retry after ${textAt(event, 'error')}`) : [];
    case 'result':
      return does('ends', textAt(event, 'terminal_reason') ?? textAt(event, 'subtype'));
    default:
      return [];
  }
}

function narrateTool(block: unknown): string[] {
  const name = textAt(block, 'name') ?? '';
  const input = valueAt(block, 'input');
  if (name === 'Bash') return does('runs', textAt(input, 'command'));
  if (name === 'Read') return does('reads', textAt(input, 'file_path'));
  if (EDIT_TOOLS.includes(name)) return does('edits', textAt(input, 'file_path'));
  if (name === REPORT_TOOL) return does('reports', JSON.stringify(input));
  return does('uses', `${name} ${JSON.stringify(input)}`);
}

async function checkLogin(agent: AgentInvocation): Promise<Diagnosis> {
  const subject = 'login';
  const status = tryParseJson((await probe(agent, 'auth', 'status')).stdout);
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

const MANAGED_SETTINGS = [
  '/etc/claude-code/managed-settings.json',
  '/Library/Application Support/ClaudeCode/managed-settings.json',
];

/** A `deny` or `ask` rule outranks the permission that the command line grants. */
async function checkSettings({ cwd, env }: AgentInvocation): Promise<Diagnosis[]> {
  const userFolder = env.CLAUDE_CONFIG_DIR || join(homeOf(env), '.claude');
  const files = [...MANAGED_SETTINGS, join(userFolder, 'settings.json'), join(cwd, '.claude', 'settings.json')];
  const found: Diagnosis[] = [];
  for (const file of new Set(files)) {
    const settings = tryParseJson(await readSettings(file));
    for (const list of ['deny', 'ask']) {
      for (const rule of listAt(settings, 'permissions', list).map(String)) {
        const tool = /^(Edit|Write|Bash)(\((\.?\/)?\*\*?(\/\*)?\))?$/.exec(rule)?.[1];
        if (!tool) continue;
        found.push({
          subject: 'settings',
          level: tool === 'Bash' ? 'warning' : 'failure',
          detail: `"${rule}" under permissions.${list} in ${file} stops it from ${tool === 'Bash' ? 'running commands' : 'writing files'}.`,
          fix: 'Remove that rule or narrow it.',
        });
      }
    }
  }
  return found.length > 0 ? found : [{ subject: 'settings', level: 'ok', detail: 'No rule forbids all edits.' }];
}
