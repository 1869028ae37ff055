// Whether this build may replace a running worker.
import { probe } from '../os/programs';
import { KnownRuns } from '../store/known-runs';
import type { Repository } from '../store/repository';
import { oneLine, tail } from '../text/excerpt';
import { buildAge, cliProgram, currentBuild, isOlder } from './build';
import type { WorkerRecord } from './record';

/** The replay is a process of its own, since a program that uses the API may have set up Temporal's runtime already. */
export async function whyNotReplace(
  repo: Repository,
  worker: WorkerRecord,
  server: string,
): Promise<string | undefined> {
  if (worker.build === currentBuild()) return undefined;
  if (worker.age && isOlder(buildAge(), worker.age)) return 'this execgraph is older than its build';
  if (worker.server !== server || !new KnownRuns(repo).needServices()) return undefined;
  const command = [process.execPath, cliProgram(), 'worker', `--replay=${repo.root}`];
  const { ok, stdout, stderr } = await probe({ command, cwd: process.cwd(), env: process.env });
  return ok
    ? undefined
    : `this execgraph can't replay an open run (${tail(oneLine(stdout || stderr), 500) || 'it took too long'})`;
}
