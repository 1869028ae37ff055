import { stopServices } from '../../api/services';
import { plural } from '../../text/excerpt';
import type { JsonFlag } from '../flags';
import { print, printJson } from '../output';

export async function down(flags: JsonFlag & { all?: boolean }): Promise<void> {
  const { stopped, serverIsUp } = await stopServices(flags.all);
  if (flags.json) return printJson({ stopped });
  const { server, workers } = stopped;
  const names = [workers.length > 0 && plural(workers.length, 'worker'), server && 'the server'].filter(Boolean);
  print(names.length > 0 ? `Stopped ${names.join(' and ')}.` : 'Nothing to stop.');
  if (serverIsUp) print('The server stays up for other repositories. `execgraph down --all` stops everything.');
  if (workers.length > 0)
    print(
      'If a run is open, its agents carry on, and `execgraph watch` takes it up again with the environment of its shell.',
    );
}
