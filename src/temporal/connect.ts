import type { Client } from '@temporalio/client';
import type { Server } from './connection';
import { SEARCH_ATTRIBUTES } from './server/record';

/** Temporal's client takes a third of a second to load, so it is loaded only here. */
export async function withClient<T>(
  server: Server,
  use: (client: Client) => Promise<T>,
  timeoutMs?: number,
): Promise<T> {
  const { client, close } = await (await import('./client')).openClient(server, timeoutMs);
  try {
    return await use(client);
  } finally {
    await close();
  }
}

/** Throws, with the cause and the fix, unless the server answers. */
export const requireAnswer = (server: Server): Promise<void> => withClient(server, () => Promise.resolve());

/** Asks with a query, since a hosted Temporal doesn't let its users list search attributes. */
export async function hasSearchAttributes(client: Client, server: Server): Promise<boolean> {
  if (server.pid !== null) return true;
  const terms = Object.entries(SEARCH_ATTRIBUTES).map(([name, type]) => `${name} = ${type === 'Bool' ? true : '"x"'}`);
  return client
    .withDeadline(Date.now() + 5000, () => client.workflow.count(terms.join(' AND ')))
    .then(
      () => true,
      () => false,
    );
}
