// One real agent, its scripted model and a repository, for calls made without a run.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { AgentCall } from '../../../src/agents/call';
import { listJobs, stopJob } from '../../../src/jobs/job';
import { agentEnvironment, put, type RealAgent } from './homes';
import { startModel, type Script } from './model';

export async function openBench(agent: RealAgent, script?: Script) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'execgraph-agent-')));
  const [home, cwd, jobs] = ['home', 'work space', 'jobs'].map((name) => join(root, name));
  const model = await startModel(script);
  const env = agentEnvironment([agent], home, model.url);

  put(join(cwd, 'README.md'), 'A project.\n');
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'The first commit']]) {
    execFileSync('git', [...identity, ...args], { cwd, env, stdio: 'ignore' });
  }

  let calls = 0;
  const call = (overrides: Partial<AgentCall<any>> = {}): AgentCall<any> => ({
    dir: join(jobs, String(++calls)),
    label: { node: 'greet', kind: 'implement', title: 'greet', agent, owner: 'test' },
    agent: { use: agent },
    role: 'implement',
    access: 'write',
    tier: 'standard',
    cwd,
    env,
    prompt: 'Write a greeting.',
    timeoutMs: 100_000,
    ...overrides,
  });

  async function close() {
    await Promise.all(listJobs(jobs).map(({ dir }) => stopJob(dir)));
    model.stop();
    rmSync(root, { recursive: true, force: true });
  }

  return { home, cwd, env, model, call, close };
}
