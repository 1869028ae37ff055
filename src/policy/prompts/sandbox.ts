import type { Role } from '../reports';
import { openingsOf, type Sandbox } from '../sandbox/settings';
import { bullets, section } from './parts';

/** It ends every prompt, since a person may have opened the sandbox further since the last one. */
export const sandboxSection = (sandbox: Sandbox, role: Role, access: 'write' | 'read'): string =>
  section(
    'Your sandbox',
    bullets([
      access === 'write'
        ? 'You can write to the workspace, to /tmp, and to a home folder that is yours alone. Only the workspace is kept.'
        : 'The workspace is read-only, git-ignored files too. To run something that writes there, copy it to /tmp first.',
      "The user's files and secrets are hidden, and look as if they did not exist. The system is read-only, and your loopback is your own.",
      `You, the setup and the checks may ${openingsOf(sandbox).join('; ')}. Other hosts get a 403 from the proxy in HTTPS_PROXY, and a program that ignores it reaches nothing.`,
      role === 'implement'
        ? 'Only a person can open the sandbox further. Do not try to get round it, and do not change the project to suit it. If the goal needs something that it refuses, try to use that once, so that the refusal is on record, then report BLOCKED and name it.'
        : 'Do not try to get round it. What fails only because of it is no fault of the work.',
    ]),
  );
