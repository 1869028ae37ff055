// opencode, by ACP.
import { acp, launchClient } from './acp/adapter';
import type { Adapter } from './adapter';

// It asks before nothing unless told to. When it asks, the client answers by the call's access.
const ASK_FIRST = JSON.stringify({ edit: 'ask', bash: 'ask' });

export const opencode: Adapter = {
  ...acp,
  program: { name: 'opencode', install: 'npm install -g opencode-ai' },
  nestingMarkers: ['OPENCODE', 'OPENCODE_PID'],

  launch: (request) => ({
    ...launchClient(request, [...request.command, 'acp', '--pure', ...request.args], request.models?.[request.tier]),
    env: request.access === 'read' ? { OPENCODE_PERMISSION: ASK_FIRST } : undefined,
  }),
};
