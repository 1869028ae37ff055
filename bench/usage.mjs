// What a run costs the worker and the server.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';

const TICKS_PER_SECOND = 100;

/** CPU seconds of a process, and of the children that it has waited for. Only Linux tells. */
export function cpuOf({ pid }) {
  if (!existsSync(`/proc/${pid}/stat`)) return undefined;
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  const [user, system, childUser, childSystem] = fields.slice(11, 15).map((ticks) => ticks / TICKS_PER_SECOND);
  return { own: user + system, children: childUser + childSystem };
}

/** The most resident memory, in MB, that the process has at any second of the work. */
export async function peakMemory({ pid }, work) {
  let peak = 0;
  const look = async () => {
    const { stdout } = await promisify(execFile)('ps', ['-o', 'rss=', '-p', String(pid)]);
    peak = Math.max(peak, (Number(stdout) * 1024) / 1e6);
  };
  const timer = setInterval(look, 1000);
  await work().finally(() => clearInterval(timer));
  await look();
  return peak;
}

const largestPayload = (value) =>
  value instanceof Uint8Array
    ? value.length
    : Math.max(0, ...Object.values(typeof value === 'object' && value ? value : {}).map(largestPayload));

/** Reads every history on the server. Payloads count as they are stored, which for large ones is compressed. */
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
