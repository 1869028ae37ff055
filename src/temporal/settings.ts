// Temporal's standard variables and profiles, which name an external server.
import { type ClientConnectConfig, loadClientConnectConfig } from '@temporalio/envconfig';
import { badInput, messageOf } from '../errors';

export interface Settings {
  address: string;
  namespace: string;
  /** TLS, API key and headers: the same for a client and a worker. */
  credentials: Omit<ClientConnectConfig['connectionOptions'], 'address'>;
}

/** `undefined` when no Temporal is configured. */
export function externalSettings(): Settings | undefined {
  const { namespace, connectionOptions } = load();
  const { address, ...credentials } = connectionOptions;
  if (!address && !namespace && !credentials.apiKey) return undefined;
  return { address: address || 'localhost:7233', namespace: namespace || 'default', credentials };
}

function load(): ClientConnectConfig {
  // `TEMPORAL_ADDRESS= execgraph …` is how people switch a variable off for one command.
  const variables = Object.entries(process.env).filter((entry): entry is [string, string] => Boolean(entry[1]));
  try {
    return loadClientConnectConfig({ overrideEnvVars: Object.fromEntries(variables) });
  } catch (error) {
    throw badInput(`Temporal's settings can't be read: ${messageOf(error)}\nCheck TEMPORAL_* and temporal.toml.`);
  }
}
