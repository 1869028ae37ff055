import { startServices } from '../../api/services';
import type { JsonFlag } from '../flags';
import { print, printJson, warn } from '../output';

export async function up(flags: JsonFlag): Promise<void> {
  const { server, workers } = await startServices(warn);
  if (flags.json) return printJson({ server, workers });

  const kind = server.pid === null ? `external, namespace ${server.namespace}` : `pid ${server.pid}`;
  print(`Server  ${server.address} (${kind})`);
  if (server.ui) print(`UI      ${server.ui}`);
  print(`Worker  ${workers[0] ? `pid ${workers[0].pid}` : 'none, since this is not a git repository'}`);
}
