// opencode, by ACP.
import { acp, launchClient } from './acp/adapter';
import type { Adapter } from './adapter';

// It asks before nothing, and ends its turn when a request is refused, so a reading call gets rules instead.
// The last rule that matches wins.
const READ_ONLY = JSON.stringify({
  edit: 'deny',
  bash: {
    '*': 'deny',
    ...Object.fromEntries(['diff', 'log', 'show', 'status', 'blame'].map((verb) => [`git ${verb} *`, 'allow'])),
    '*>*': 'deny',
    '* --ou*': 'deny',
  },
  external_directory: 'deny',
});

export const opencode: Adapter = {
  ...acp,
  program: { name: 'opencode', install: 'npm install -g opencode-ai' },

  launch: (request) => ({
    ...launchClient(request, [...request.command, 'acp', '--pure', ...request.args], request.models?.[request.tier]),
    env: request.access === 'read' ? { OPENCODE_PERMISSION: READ_ONLY } : undefined,
  }),

  // It reports the tokens of its last request alone, and too few is worse than unknown.
  read: async (output) => ({ ...(await acp.read(output)), spent: undefined }),
};
