import type { RequestPermissionRequest, RequestPermissionResponse } from '@agentclientprotocol/sdk' with {
  'resolution-mode': 'import',
};
import { textAt } from '../../text/json';
import type { Access } from '../adapter';
import type { Transcript } from './transcript';

const READING_KINDS = ['read', 'search', 'think'];
// Plain words only, so that a shell has nothing to expand, chain or redirect.
const READING_COMMAND = /^git (diff|log|show|status|blame)( [\w@%+=:,./^~-]+)*$/;
const WRITING_FLAG = / --(ou|ext)/;

const mayRead = (kind: string, command = ''): boolean =>
  READING_KINDS.includes(kind) || (kind === 'execute' && READING_COMMAND.test(command) && !WRITING_FLAG.test(command));

/** Answers with no person: a call with write access may do anything, and one with read access may only read. */
export function answerPermission(
  { toolCall, options }: RequestPermissionRequest,
  access: Access,
  transcript: Transcript,
): RequestPermissionResponse {
  const { kind, title } = transcript.followTool(toolCall);
  const allowed = access === 'write' || mayRead(kind, textAt(toolCall.rawInput, 'command'));
  if (!allowed) transcript.print({ type: 'refused', title });
  const option = options.find((offered) => offered.kind === (allowed ? 'allow_once' : 'reject_once'));
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}
