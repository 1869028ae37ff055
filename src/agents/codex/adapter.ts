import { join } from 'node:path';
import { probe } from '../../jobs/sandbox/probe';
import type { Diagnosis } from '../../policy/diagnosis';
import type { AgentFailure } from '../../policy/endings';
import { oneLine, tail } from '../../text/excerpt';
import { amountAt, listAt, sum, textAt, valueAt } from '../../text/json';
import {
  type Adapter,
  type AgentInvocation,
  type Launch,
  type LaunchRequest,
  type Output,
  type Reading,
  SILENCE_MS,
} from '../adapter';
import { providerFailure } from '../failures';
import { does, says } from '../narration';
import { billedTo } from '../settings';
import { brokenLayerOf, providerOf, trustFlags } from './config';
import { sandboxNeeds, writableFolders } from './sandbox';

// Its models' names change too often to be defaults, so a tier with no model of its own sets the effort instead.
const EFFORTS = { fast: 'low', standard: 'medium', capable: 'high' };
const SANDBOXES = { write: 'workspace-write', read: 'read-only' };
const SANDBOX_FLAG = /^(-s|--sandbox|--yolo|--dangerously-bypass-approvals-and-sandbox)/;
const SCHEMA_FILE = 'schema.json';

const SETTINGS = [
  'approval_policy="never"',
  // Otherwise it waits for the network for ever.
  'features.unbounded_connection_retries=false',
  // Otherwise a test may not even listen on loopback.
  'sandbox_workspace_write.network_access=true',
  // A login shell sets PATH anew, and then lacks the programs that the checks run.
  'allow_login_shell=false',
  'shell_environment_policy.set.CODEX_API_KEY=""',
].flatMap((setting) => ['-c', setting]);

export const codex: Adapter = {
  program: { name: 'codex', install: 'npm install -g @openai/codex', lowestVersion: '0.120.0' },
  capabilities: { resumes: true, reportsUsd: false, reportsTokens: true },
  silenceMs: SILENCE_MS,
  schemaStyle: 'strict',

  launch,
  read,
  interactive: (id) => ['resume', id],
  narrate,
  sandboxNeeds,
  examine: async (agent) => [
    await checkLogin(agent),
    ...(choosesSandbox(agent.args) || agent.confinement ? [] : [await checkSandbox(agent)]),
  ],
};

const choosesSandbox = (args: string[]): boolean => args.some((arg) => SANDBOX_FLAG.test(arg));

/** Both of its sandboxes can read the whole disk, so `readable` needs nothing. */
async function launch(request: LaunchRequest): Promise<Launch> {
  const { command, args, access, tier, model, dir, checkout, prompt, schema, conversationId } = request;
  // Inside execgraph's sandbox its own would add nothing, and AppArmor may keep that from starting.
  const sandbox = choosesSandbox(args) ? [] : ['-s', request.confinement ? 'danger-full-access' : SANDBOXES[access]];
  const isConfined = [...sandbox, ...args].some((arg) => arg.endsWith(SANDBOXES.write));
  const folders = access === 'write' && isConfined ? writableFolders(request) : [];
  return {
    argv: [
      ...[...command, 'exec', '--json', '--output-schema', join(dir, SCHEMA_FILE), ...SETTINGS],
      ...(await trustFlags(request, checkout)),
      ...(model ? ['-m', model] : ['-c', `model_reasoning_effort="${EFFORTS[tier]}"`]),
      ...[...sandbox, ...folders.flatMap((folder) => ['--add-dir', folder])],
      ...args,
      ...(conversationId ? ['resume', conversationId] : []),
      '-',
    ],
    stdin: `${prompt}\n\nYour final message is your report, as JSON in the given schema.\n`,
    files: { [SCHEMA_FILE]: schema },
    folders,
  };
}

async function read({ events, stderr, end }: Output): Promise<Reading> {
  const reading: Reading = {};
  let lastMessage: string | undefined;
  let edited = false;
  for await (const event of events) {
    switch (valueAt(event, 'type')) {
      case 'thread.started':
        reading.conversationId = textAt(event, 'thread_id');
        break;
      case 'item.completed': {
        const item = valueAt(event, 'item');
        if (valueAt(item, 'type') === 'agent_message') lastMessage = textAt(item, 'text');
        if (valueAt(item, 'type') === 'file_change' && valueAt(item, 'status') === 'completed') edited = true;
        break;
      }
      case 'turn.completed': {
        // Its interim messages fit the schema too, so only the last one of a completed turn is the report.
        reading.report = lastMessage;
        const tokens = sum(['input_tokens', 'output_tokens'].map((count) => amountAt(event, 'usage', count)));
        reading.total = { tokens };
        break;
      }
      case 'turn.failed':
        reading.failure = failureOf(textAt(event, 'error', 'message') ?? 'Codex failed.', end.endedAt);
    }
  }
  // A refused patch leaves no event.
  const refusal = /patch rejected: writing is blocked[^\n]*/.exec(stderr)?.[0];
  if (/patch rejected: writing/.test(stderr)) reading.refused = ['a patch to a file that its sandbox keeps read-only'];
  return {
    ...reading,
    unresumable: reading.conversationId === undefined && /no rollout found|thread\/resume/.test(stderr),
    editsDenied: refusal && !edited ? `Codex's sandbox refused its edits: ${refusal}` : undefined,
  };
}

function failureOf(detail: string, now: number): AgentFailure {
  if (detail.startsWith('Quota exceeded')) return { kind: 'no_credit', detail };
  if (!/usage limit/i.test(detail)) return providerFailure(detail);
  const resetsAt = resetIn(detail, now);
  return { kind: 'limit', detail, ...(resetsAt && { resetsAt }) };
}

/** "try again at 12:44 PM" or "at Dec 26th, 2026 3:00 AM", in local time. The seconds are cut, so a minute is added. */
function resetIn(message: string, now: number): number | undefined {
  const [, day, time] = /try again at (\w+ \d+\w\w, \d{4} )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  if (!time) return undefined;
  return Date.parse(`${day?.replace(/\w\w,/, ',') ?? new Date(now).toDateString()} ${time}`) + 60_000 || undefined;
}

function narrate(event: unknown): string[] {
  const item = valueAt(event, 'item');
  switch (valueAt(event, 'type')) {
    case 'item.started':
      return valueAt(item, 'type') === 'command_execution' ? does('runs', textAt(item, 'command')) : [];
    case 'item.completed':
      return narrateItem(item);
    case 'error':
      return does('error', textAt(event, 'message'));
    case 'turn.completed':
      return does('ends', 'completed');
    case 'turn.failed':
      return does('ends', 'failed');
    default:
      return [];
  }
}

function narrateItem(item: unknown): string[] {
  switch (valueAt(item, 'type')) {
    case 'agent_message':
      return says(textAt(item, 'text'));
    case 'file_change':
      return listAt(item, 'changes').flatMap((change) => does('edits', textAt(change, 'path')));
    case 'command_execution':
      return valueAt(item, 'status') === 'failed' ? does('error', textAt(item, 'aggregated_output')) : [];
    case 'mcp_tool_call':
      return does('uses', textAt(item, 'tool'));
    default:
      return [];
  }
}

async function checkLogin(agent: AgentInvocation): Promise<Diagnosis> {
  const broken = await brokenLayerOf(agent);
  if (broken) {
    const detail = `Line ${broken.badLine} of ${broken.file} is not valid TOML, so the provider is unknown.`;
    return { subject: 'login', level: 'warning', detail, fix: 'Correct that line.' };
  }
  const provider = await providerOf(agent);
  if (provider !== 'openai') return billedTo(`its model provider "${provider}"`);
  if (agent.env.CODEX_API_KEY) return billedTo('the API key from CODEX_API_KEY, not to a subscription');
  // The answer holds part of the key, so none of it is passed on.
  const { ok, stdout, stderr } = await probe(agent, 'login', 'status');
  if (ok) return billedTo(/ChatGPT/.test(stdout + stderr) ? 'your ChatGPT login' : 'the API key that it has stored');
  return {
    subject: 'login',
    // In older versions a profile is a table of `config.toml`, and may name a provider that needs no login.
    level: agent.args.some((arg) => /^(-p|--profile)/.test(arg)) ? 'warning' : 'failure',
    detail: 'Codex is not logged in.',
    fix: 'Run `codex login`, or set CODEX_API_KEY: it ignores OPENAI_API_KEY.',
  };
}

/** Where the sandbox can't start, as in many containers, every command and edit fails. */
async function checkSandbox(agent: AgentInvocation): Promise<Diagnosis> {
  const subject = 'sandbox';
  const mode = SANDBOXES[agent.access];
  const test = ['test', agent.access === 'write' ? '-w' : '-r', '.'];
  const { ok, stderr } = await probe(agent, 'sandbox', '-c', `sandbox_mode="${mode}"`, '--', ...test);
  if (ok) return { subject, level: 'ok', detail: `Works in ${mode} mode.` };
  if (/^Usage:/m.test(stderr)) {
    return { subject, level: 'warning', detail: 'This version cannot test its sandbox.', fix: 'Update Codex.' };
  }
  return {
    subject,
    level: 'failure',
    detail: `It cannot ${agent.access} here in ${mode} mode. ${tail(oneLine(stderr), 300)}`.trim(),
    fix: 'Allow user namespaces or, on a machine that is itself isolated, give it `args: [-s, danger-full-access]`.',
  };
}
