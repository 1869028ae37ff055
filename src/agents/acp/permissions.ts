import { resolve } from 'node:path';
import type { RequestPermissionRequest, RequestPermissionResponse } from '@agentclientprotocol/sdk' with {
  'resolution-mode': 'import',
};
import { isInside } from '../../os/files';
import { textAt } from '../../text/json';
import { onlyReads } from '../reading-commands';
import type { ClientOptions } from './events';
import type { Transcript } from './transcript';

const READING_KINDS = ['read', 'search', 'think'];
export const EDITING_KINDS = ['edit', 'delete', 'move'];

const mayRead = (kind: string, command = ''): boolean =>
  READING_KINDS.includes(kind) || (kind === 'execute' && onlyReads(command));

const mayWrite = (kind: string, paths: string[], readable: string[]): boolean =>
  !EDITING_KINDS.includes(kind) || !paths.some((path) => readable.some((folder) => isInside(folder, resolve(path))));

/** Answers with no person. A writing call may do all but edit a `readable` folder, and a reading call may only read. */
export function answerPermission(
  { toolCall, options }: RequestPermissionRequest,
  { access, readable }: Pick<ClientOptions, 'access' | 'readable'>,
  transcript: Transcript,
): RequestPermissionResponse {
  const { kind, title, paths } = transcript.followTool(toolCall);
  const allowed =
    access === 'write' ? mayWrite(kind, paths, readable) : mayRead(kind, textAt(toolCall.rawInput, 'command'));
  if (!allowed) transcript.print({ type: 'refused', title });
  const option = options.find((offered) => offered.kind === (allowed ? 'allow_once' : 'reject_once'));
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}
