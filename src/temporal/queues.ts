// The names of task queues and workflows.
import { sharedId } from '../git/remote';
import type { Repository } from '../store/repository';

/** For work that needs this host's files. */
export const hostQueue = (repo: Repository): string => `execgraph-${repo.key}`;

/** For work that any host with this remote can take. */
export const sharedQueue = async (repo: Repository, remote: string): Promise<string> =>
  `execgraph-shared-${await sharedId(repo.root, remote)}`;

export const isSharedQueue = (queue: string): boolean => /^execgraph-shared-[0-9a-f]{16}$/.test(queue);

export const runQueue = async (repo: Repository, remote: string | undefined): Promise<string> =>
  remote === undefined ? hostQueue(repo) : sharedQueue(repo, remote);

/** The queue is unique to the repository, so the id is too. */
export const workflowIdOf = (run: string, queue: string): string => `${run}@${queue.replace(/^execgraph-/, '')}`;

/** Also for the workflow of a phase or a node, whose id starts with the run's. */
export const runOfWorkflow = (workflowId: string): string => workflowId.split('@')[0] ?? '';
