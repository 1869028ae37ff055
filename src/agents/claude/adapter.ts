import { packageFile } from '../../os/paths';
import type { AgentFailure } from '../../policy/endings';
import { shellWord } from '../../text/escape';
import { amountAt, isObject, listAt, sum, textAt, valueAt } from '../../text/json';
import { type Adapter, type Launch, type LaunchRequest, type Output, type Reading, SILENCE_MS } from '../adapter';
import { providerFailure } from '../failures';
import { does, says } from '../narration';
import { examine } from './examine';
import { blocksOf, EDIT_TOOLS, Refusals } from './refusals';
import { sandboxNeeds } from './sandbox';
import { hasManagedServers, settingsOf, whyNoHook } from './settings';

const MODELS = { fast: 'haiku', standard: 'sonnet', capable: 'opus' };
const REPORT_TOOL = 'StructuredOutput';
/** It may print nothing while a command runs. */
const LONGEST_COMMAND_MS = SILENCE_MS - 60_000;

const PERMISSIONS = {
  write: [
    '--permission-mode',
    'acceptEdits',
    '--tools',
    'Read,Grep,Glob,Edit,Write,Bash,Skill',
    '--allowedTools',
    'Bash,Skill',
  ],
  // In this mode the shell runs only what Claude Code knows to be read-only, and what the user's rules allow.
  read: ['--permission-mode', 'dontAsk', '--tools', 'Read,Grep,Glob,Bash,Skill', '--allowedTools', 'Skill'],
};

/** When Claude Code asks execgraph's hook, which answers as `permissions.ts` says. */
const HOOKS = {
  write: { event: 'PermissionRequest', matcher: 'Edit|Write|Bash' },
  read: { event: 'PreToolUse', matcher: 'Bash' },
};

export const claude: Adapter = {
  program: { name: 'claude', install: 'npm install -g @anthropic-ai/claude-code', lowestVersion: '2.1.259' },
  capabilities: { resumes: true, reportsUsd: true, reportsTokens: true },
  silenceMs: SILENCE_MS,
  launch,
  read,
  interactive: (id) => ['--resume', id],
  narrate,
  sandboxNeeds,
  examine,
};

async function launch(request: LaunchRequest): Promise<Launch> {
  const { command, args, access, tier, model, readable, prompt, schema, conversationId, budgetUsd } = request;
  return {
    argv: [
      ...command,
      ...['-p', '--output-format', 'stream-json', '--verbose', '--model', model ?? MODELS[tier]],
      ...[...PERMISSIONS[access], '--permission-prompts', 'none', ...(await hookFlags(request))],
      ...readable.flatMap((folder) => [`--add-dir=${folder}`, `--disallowedTools=${editsUnder(folder)}`]),
      // A repository's MCP servers would otherwise start with no question asked. Beside a company's, the flag is fatal.
      ...(hasManagedServers() ? [] : ['--strict-mcp-config']),
      ...['--json-schema', schema],
      ...(conversationId ? ['--resume', conversationId] : []),
      ...(budgetUsd === undefined ? [] : ['--max-budget-usd', Math.max(budgetUsd, 0.0001).toFixed(4)]),
      ...args,
    ],
    // Our sentence comes first, since a prompt that starts with a slash runs as a command.
    stdin: `End this task by giving your report to the ${REPORT_TOOL} tool.\n\n${prompt}`,
    env: {
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      // Its own ten retries take three minutes; the run waits out a longer failure durably.
      CLAUDE_CODE_MAX_RETRIES: '3',
      // With no background tasks, a check that takes over its usual ten minutes could not be run at all.
      BASH_MAX_TIMEOUT_MS: String(LONGEST_COMMAND_MS),
    },
  };
}

/** A rule is a gitignore pattern, in which `//` is the disk's root. Brackets would end it, so `?` stands for them. */
const editsUnder = (folder: string): string => `Edit(/${folder.replace(/[()[\]*\\]/g, '?')}/**)`;

/** Claude Code adds these hooks to those of the user and the project. */
async function hookFlags(request: LaunchRequest): Promise<string[]> {
  if (whyNoHook(request, await settingsOf(request))) return [];
  const { event, matcher } = HOOKS[request.access];
  const command = [process.execPath, packageFile('dist/claude-hook.js'), request.cwd, request.dir]
    .map(shellWord)
    .join(' ');
  // The hook learns from those events what the others have answered.
  return [
    '--include-hook-events',
    '--settings',
    JSON.stringify({ hooks: { [event]: [{ matcher, hooks: [{ type: 'command', command }] }] } }),
  ];
}

async function read({ events, stderr, cwd }: Output): Promise<Reading> {
  const reading: Reading = {};
  const refusals = new Refusals(cwd);
  let apiError: string | undefined;
  let resetsAt: number | undefined;
  for await (const event of events) {
    refusals.observe(event);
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
  return { ...reading, unresumable, ...refusals.summary() };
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
