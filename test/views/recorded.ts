// A run that exists only as its records, which is all that the reading commands may need.
import { join } from 'node:path';
import { runJob } from '../../src/jobs/job';
import { writeDocumentFile } from '../../src/os/documents';
import { storeOf, storePlan } from '../../src/store/records';
import { openRepository } from '../../src/store/repository';
import { jobsDir, recordRun, runOf, statusFile } from '../../src/store/runs';
import { CLI, exec } from '../support/cli';
import { ISOLATED_GIT, makeRepo, tempDir } from '../support/repo';
import { shop } from './fixtures';

const agents = { implementer: { use: 'claude' }, reviewer: { use: 'claude' } };

export async function recordedRun() {
  const home = (process.env.EXECGRAPH_HOME = tempDir());
  const repo = makeRepo();
  const base = repo.git('rev-parse', 'HEAD');
  const repository = await openRepository(repo.root);
  const run = await recordRun(
    runOf(repository, 'shop-1', { workflowId: 'shop-1', createdAt: new Date().toISOString() }),
  );
  await storeOf(run).create(base);

  repo.git('checkout', '--quiet', 'execgraph/shop-1');
  const schema = repo.commit({ 'db/orders.sql': 'create table orders;\r\n' });
  const tip = repo.commit({ 'src/cart.ts': 'export const cart = [];\n' });
  repo.git('checkout', '--quiet', '--detach');
  const work = repo.commit({ 'src/api.ts': 'export const red = "\x1b[31m";\n' });
  repo.git('update-ref', 'refs/execgraph/runs/shop-1/work/api', work);
  repo.git('checkout', '--quiet', 'main');

  const { plan, status, accounts } = shop();
  Object.assign(status, { base, tip, plan: await storePlan(run, { ...plan, base, agents }) });
  [status.nodes[0].commit, status.nodes[3].commit] = [schema, tip];
  for (const [id, account] of accounts) await storeOf(run).writeAccount(id, account);
  const setStatus = (changes = {}) => writeDocumentFile(statusFile(run), { status: Object.assign(status, changes) });
  await setStatus();

  const env = { PATH: process.env.PATH, HOME: home, EXECGRAPH_HOME: home, ...ISOLATED_GIT };
  const cliWith = (variables, ...args) =>
    exec(process.execPath, [CLI, ...args], { cwd: repo.root, env: { ...env, ...variables } });

  let jobs = 0;
  const job = (label, script) =>
    runJob({
      dir: join(jobsDir(run), `job-${++jobs}`),
      argv: ['sh', '-c', script],
      cwd: home,
      env: { PATH: process.env.PATH!, API_KEY: 'hunter2hunter2' },
      timeoutMs: 100_000,
      label: { kind: 'implement', title: 'implement', owner: 'shop-1/node', ...label },
    });

  return { home, repo, run, status, setStatus, job, cliWith, cli: (...args) => cliWith({}, ...args) };
}
