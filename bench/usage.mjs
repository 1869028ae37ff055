// What a run costs the worker and the server.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';

const TICKS_PER_SECOND = 100;

/** CPU seconds of a process, and of the children that it has waited for. Undefined except on Linux. */
export function cpuOf({ pid }) {
  if (!existsSync(`/proc/${pid}/stat`)) return undefined;
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  const [user, system, childUser, childSystem] = fields.slice(11, 15).map((ticks) => ticks / TICKS_PER_SECOND);
  return { own: user + system, children: childUser + childSystem };
}

/** The peak resident memory of a process in MB, sampled once a second while `work` runs. */
export async function peakMemory({ pid }, work) {
  let peak = 0;
  const sample = async () => {
    const { stdout } = await promisify(execFile)('ps', ['-o', 'rss=', '-p', String(pid)]);
    peak = Math.max(peak, (Number(stdout) * 1024) / 1e6);
  };
  const timer = setInterval(sample, 1000);
  await work().finally(() => clearInterval(timer));
  await sample();
  return peak;
}

const largestPayload = (value) =>
  value instanceof Uint8Array
    ? value.length
    : Math.max(0, ...Object.values(typeof value === 'object' && value ? value : {}).map(largestPayload));

/** Reads every history on the server. Payloads are measured as stored, so large ones after compression. */
export async function historiesOn({ address }) {
  const { Client, Connection } = await import('@temporalio/client');
  const connection = await Connection.connect({ address });
  const { workflow } = new Client({ connection });
  const found = { events: 0, longest: 0, payload: 0 };
  for await (const { history } of workflow.list().intoHistories()) {
    found.events += history.events.length;
    found.longest = Math.max(found.longest, history.events.length);
    found.payload = Math.max(found.payload, largestPayload(history.events));
  }
  await connection.close();
  return found;
}
