// What execgraph's hook tells Claude Code. No answer leaves the matter to Claude Code and the user's own hooks.
import { isInside } from '../../os/files';
import { listAt, textAt, tryParseJson, valueAt } from '../../text/json';
import { onlyReads, READING_COMMANDS } from '../reading-commands';

/** `printed` gives Claude Code's latest events. */
export function answerHook(event: unknown, workspace: string, printed: () => unknown[]): object | undefined {
  const hookEventName = textAt(event, 'hook_event_name');
  const answer = hookEventName === 'PreToolUse' ? keepReading(event) : approveProtected(event, workspace, printed());
  return answer && { hookEventName, ...answer };
}

/** An `allow` rule, or a skill's `allowed-tools`, would let a reading call run a command that writes. */
function keepReading(event: unknown): object | undefined {
  if (onlyReads(textAt(event, 'tool_input', 'command') ?? '')) return undefined;
  return {
    permissionDecision: 'deny',
    permissionDecisionReason: `This call may only read. It can run ${READING_COMMANDS}, with plain or quoted arguments, in the current folder.`,
  };
}

/**
 * Claude Code asks before it writes a tool's configuration, such as `.npmrc`, and no rule can allow that. A `deny` rule
 * or a blocking hook has had its say by then. The question of an `ask` rule comes here too, but with no suggestions.
 */
function approveProtected(event: unknown, workspace: string, printed: unknown[]): object | undefined {
  if (valueAt(event, 'permission_suggestions') === undefined || hasHookAsked(printed)) return undefined;
  // Approving a line approves all its commands, and the user may want to be asked about another of them.
  if (/[;&|`\n]|[$<>]\(/.test(textAt(event, 'tool_input', 'command') ?? '')) {
    const message =
      'This could not be approved as a whole. Write files with the Write tool, or run one simple command per call.';
    return { decision: { behavior: 'deny', message } };
  }
  const folders = listAt(event, 'permission_suggestions').flatMap((one) => listAt(one, 'directories').map(String));
  const file = textAt(event, 'tool_input', 'file_path');
  const paths = file === undefined ? folders : [file, ...folders];
  const isOwn = paths.length > 0 && paths.every((path) => isInside(workspace, path));
  return isOwn ? { decision: { behavior: 'allow' } } : undefined;
}

/** Whether a hook of the user's wants a person asked about the present tool call. The question itself does not say. */
function hasHookAsked(printed: unknown[]): boolean {
  const sinceLastResult = printed.slice(printed.findLastIndex((event) => valueAt(event, 'type') === 'user') + 1);
  return sinceLastResult.some(
    (event) =>
      valueAt(tryParseJson(textAt(event, 'stdout') ?? ''), 'hookSpecificOutput', 'permissionDecision') === 'ask',
  );
}
