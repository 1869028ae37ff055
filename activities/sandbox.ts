// Whether jobs are confined. The user's config is read for each job, so that every host obeys its own.
import { chainOf, type Graph } from '../src/graph/model';
import type { Closed } from '../src/jobs/sandbox/model';
import { configFile } from '../src/os/paths';
import { endpointOf } from '../src/policy/sandbox/network';
import { sandboxOf } from '../src/policy/sandbox/settings';
import { loadConfig } from '../src/store/config';
import { externalServer } from '../src/temporal/connection';
import { lastServer, runningServer } from '../src/temporal/server/record';
import type { RunSandbox } from '../src/workspaces/sandbox';

/** A worker listens too, and relays to the embedded server. */
async function closedToJobs(): Promise<Closed> {
  const external = await externalServer();
  const embedded = Object.values({ ...lastServer()?.ports }).map((port) => `127.0.0.1:${port}`);
  const addresses = [...embedded, external?.address, external?.ui];
  return {
    endpoints: addresses.flatMap((address) => (address && endpointOf(address)) || []),
    pids: [process.pid, runningServer()?.process.pid].filter((pid) => pid !== undefined),
  };
}

export async function sandboxFor(
  graph: Graph['sandbox'],
  flag: boolean | undefined,
  env: NodeJS.ProcessEnv = process.env,
): Promise<RunSandbox | undefined> {
  const config = await loadConfig(env);
  const sandbox = sandboxOf({ graph, flag, config: { ...config, file: configFile(env) } });
  if (!sandbox) return undefined;
  const configured = Object.values(config.agents).flatMap((agent) =>
    agent ? chainOf({ use: 'command', ...agent }) : [],
  );
  return { sandbox, configured, closed: await closedToJobs() };
}
