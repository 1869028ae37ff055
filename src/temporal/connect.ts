import type { Client } from '@temporalio/client';
import type { Server } from './connection';

/** Temporal's client takes a third of a second to load, so it is loaded only here. */
export async function withClient<T>(server: Server, use: (client: Client) => Promise<T>): Promise<T> {
  const { client, close } = await (await import('./client')).openClient(server);
  try {
    return await use(client);
  } finally {
    await close();
  }
}

/** Throws, with the cause and the fix, unless the server answers. */
export const requireAnswer = (server: Server): Promise<void> => withClient(server, () => Promise.resolve());
