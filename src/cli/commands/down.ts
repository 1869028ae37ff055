import { stopProcess } from '../../os/stop-process';
import { repositoryIfAny } from '../../store/repository';
import { stopServer } from '../../temporal/server/embedded';
import { runningServer } from '../../temporal/server/record';
import { EMBEDDED, runningWorker, runningWorkers } from '../../worker/record';
import { plural } from '../../text/excerpt';
import { print, printJson } from '../output';
import type { JsonFlag } from '../usage/define';

export interface DownFlags extends JsonFlag {
  all?: boolean;
}

export async function down(flags: DownFlags): Promise<void> {
  const repo = flags.all ? undefined : await repositoryIfAny();
  const workers = (repo ? [runningWorker(repo) ?? []].flat() : runningWorkers()).map((worker) => worker.process);
  await Promise.all(workers.map(stopProcess));
  const server = await stopServer(() => runningWorkers().some((worker) => worker.server === EMBEDDED));

  if (flags.json) {
    return printJson({
      stopped: { server: server ? { pid: server } : null, workers: workers.map(({ pid }) => ({ pid })) },
    });
  }
  const stopped = [workers.length > 0 && plural(workers.length, 'worker'), server && 'the server'].filter(Boolean);
  print(stopped.length > 0 ? `Stopped ${stopped.join(' and ')}.` : 'Nothing to stop.');
  if (runningServer()) print('The server stays up for other repositories. `execgraph down --all` stops everything.');
  if (workers.length > 0) print('If a run is open, its agents carry on, and `execgraph watch` takes it up again.');
}
