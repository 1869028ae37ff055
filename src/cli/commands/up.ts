import { externalServer } from '../../temporal/connection';
import { ensureServices, reachServer } from '../../api/services';
import { repositoryIfAny } from '../../store/repository';
import { print, printJson, warn } from '../output';
import type { JsonFlag } from '../usage/define';

export async function up(flags: JsonFlag): Promise<void> {
  const repo = await repositoryIfAny();
  // A worker that is up says nothing about an external server.
  if (repo && (await externalServer())) await reachServer();
  const { server, workers } = repo
    ? await ensureServices(repo, { progress: warn })
    : { server: await reachServer(warn), workers: [] };
  if (flags.json) return printJson({ server, workers });

  const kind = server.pid === null ? `external, namespace ${server.namespace}` : `pid ${server.pid}`;
  print(`Server  ${server.address} (${kind})`);
  if (server.ui) print(`UI      ${server.ui}`);
  print(`Worker  ${workers[0] ? `pid ${workers[0].pid}` : 'none, since this is not a git repository'}`);
}
