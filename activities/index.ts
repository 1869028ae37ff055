import type { Client } from '@temporalio/client';
import type { Repository } from '../src/services/repository';

export interface HostOptions {
  repo: Repository;
  client: Client;
  environmentOf(run: string): NodeJS.ProcessEnv;
  remoteOf(taskQueue: string): string | undefined;
  remotes(): string[];
  maxNodes?: number;
}

export function createHost(_options: HostOptions): {
  activities: object;
  keepWatch(signal: AbortSignal): Promise<void>;
} {
  return { activities: {}, keepWatch: () => Promise.resolve() };
}
