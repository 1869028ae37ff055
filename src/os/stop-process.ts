import { identify, isAlive, type ProcessId, sendSignal } from './processes';
import { waitFor } from './wait';

const GRACE_MS = 4000;

export const thisProcess = (): ProcessId => identify(process.pid)!;

/** Ends one process, politely at first. Its children, such as jobs, are left alone. */
export async function stopProcess(id: ProcessId): Promise<void> {
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    if (isAlive(id)) sendSignal(id, signal);
    if (await waitFor(() => !isAlive(id), GRACE_MS)) return;
  }
}
