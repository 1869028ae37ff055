const queues = new Map<string, Promise<unknown>>();

/** Runs this process's tasks for one key one after another. */
export async function inTurn<T>(key: string, task: () => Promise<T>): Promise<T> {
  const turn = (queues.get(key) ?? Promise.resolve()).then(task, task);
  queues.set(key, turn);
  try {
    return await turn;
  } finally {
    if (queues.get(key) === turn) queues.delete(key);
  }
}
