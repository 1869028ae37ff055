// Gemini CLI, by ACP.
import { acp, launchClient } from './acp/adapter';
import type { Adapter } from './adapter';

export const gemini: Adapter = {
  ...acp,
  program: { name: 'gemini', install: 'npm install -g @google/gemini-cli' },
  capabilities: { ...acp.capabilities, reportsTokens: true },
  nestingMarkers: ['GEMINI_CLI'],

  launch(request) {
    const model = request.models?.[request.tier];
    // In the default mode it asks before every change, and the client answers by the call's access.
    const flags = ['--acp', '--skip-trust', '--approval-mode', 'default', ...(model ? ['-m', model] : [])];
    return launchClient(request, [...request.command, ...flags, ...request.args]);
  },
};
