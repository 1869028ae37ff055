// Whole runs through the CLI, with the real agents on PATH and one scripted model behind them all.
import { readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { temporalProgram } from '../../../src/temporal/server/program';
import { isAlive, Site, type Trial, until } from '../../support/cli';
import { beforeRemoval, makeRepo, tempDir } from '../../support/repo';
import { agentEnvironment, type RealAgent } from './homes';
import { type ModelRequest, type Script, startModel, steps } from './model';

export const APPROVE = { report: { verdict: 'APPROVED' } };

/** What a prompt is for, without the node's title: `Task a`, `Task a, continued` or `Review (spec) of a`. */
function headingOf({ prompt }: ModelRequest): string {
  const [, node, review] = /^# The change for (.*?)(?: \(.*)?$[^]*^# Your review: (.*)/m.exec(prompt) ?? [];
  if (review) return `Review (${review}) of ${node}`;
  return /^# ((?:Task|Plan[:,]) .*)/m.exec(prompt)?.[1].replace(/ \(.*\)/, '') ?? '';
}

/** One site for the file, and a model with no script for each test. */
export function useAgents(installed: RealAgent[] = ['claude', 'codex', 'gemini']) {
  const agents = {
    site: undefined as Site,
    requests: [] as ModelRequest[],
    /** By heading. A review with no script approves. */
    scripts: {} as Record<string, Script>,
    asked: (heading: string) => agents.requests.filter((request) => headingOf(request) === heading),
  };

  beforeAll(async () => {
    const model = await startModel((request) => {
      const heading = headingOf(request);
      const usual = steps(heading.startsWith('Review') ? APPROVE : { say: `No script for "${heading}".` });
      return (agents.scripts[heading] ?? usual)(request);
    });
    beforeRemoval(async () => model.stop());
    const home = tempDir();
    const env = agentEnvironment(installed, home, model.url);
    symlinkSync(await temporalProgram(), join(home, 'bin/temporal'));
    symlinkSync(join(dirname(process.execPath), 'npm'), join(home, 'bin/npm'));
    Object.assign(agents, { site: await Site.open(makeRepo(), env), requests: model.requests });
  });
  beforeEach(() => {
    agents.requests.length = 0;
    agents.scripts = {};
  });
  return agents;
}

/** `kill -9`, and waits until they are gone. */
export async function kill(...pids: number[]): Promise<void> {
  for (const pid of pids) process.kill(pid, 'SIGKILL');
  await until(() => !pids.some(isAlive));
}

export const killWorker = async (site: Site) => kill((await site.services()).workers[0].pid);

export function jobsDirOf({ site, id }: Trial): string {
  const repos = join(site.env.EXECGRAPH_HOME, 'repos');
  const runs = readdirSync(repos).map((repo) => join(repos, repo, 'runs'));
  return join(
    runs.find((folder) => readdirSync(folder).includes(id)),
    id,
    'jobs',
  );
}

/** Each node's calls, as `<agent> <role> <tier> <ending>`. */
export async function callsOf(trial: Trial): Promise<Record<string, string[]>> {
  const { nodes } = (await trial.cli('report', '--json')).json;
  return Object.fromEntries(
    nodes.map(({ id, evidence }) => [
      id,
      evidence.calls.map(({ agent, role, tier, ending }) => `${agent} ${role} ${tier} ${ending}`),
    ]),
  );
}
