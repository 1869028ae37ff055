import { join } from 'node:path';
import type { AgentCall } from '../../src/agents/call';
import type { AgentSpec } from '../../src/graph/model';
import { tempDir } from '../support/repo';

export function callOf(agent: AgentSpec, overrides: Partial<AgentCall<any>> = {}): AgentCall<any> {
  return {
    dir: join(tempDir(), 'job'),
    label: { node: 'a', kind: 'implement', title: 'a', owner: 'test' },
    agent,
    role: 'implement',
    access: 'write',
    tier: 'standard',
    cwd: tempDir(),
    env: { PATH: process.env.PATH },
    prompt: 'Do the task.',
    timeoutMs: 100_000,
    ...overrides,
  };
}
