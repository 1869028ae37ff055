// Signals that must change nothing, sent with Temporal's own CLI.
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { processesMarked } from './processes.mjs';

const MALFORMED = [
  ['decide', { gate: 'a/1' }],
  ['decide', { action: 'approve', gate: { id: 'a/1' } }],
  ['decide', { action: 'cut' }],
  ['activate', { nodes: [null] }],
  ['replan', { plan: 'unknown' }],
  ['replan', {}],
  ['finish', { now: true }],
];

const read = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined);

/** What sends a signal and says whether the server took it. Nothing, unless the run's own server is up. */
async function senderFor({ sandbox, user }) {
  const server = read(join(sandbox.stateDir, 'server/server.json'));
  const isOurs = ({ pid }) => pid === server.process.pid;
  if (server?.state !== 'ready' || !(await processesMarked(sandbox.mark)).some(isOurs)) return undefined;
  const [repo = ''] = existsSync(join(sandbox.stateDir, 'repos')) ? readdirSync(join(sandbox.stateDir, 'repos')) : [];
  const run = read(join(sandbox.stateDir, 'repos', repo, 'runs', user.run, 'run.json'));
  if (!run) return undefined;
  const target = ['--address', `127.0.0.1:${server.ports.grpc}`, '--workflow-id', run.workflowId];
  return async (name, payload) => {
    const args = ['workflow', 'signal', ...target, '--name', name, '--input', JSON.stringify(payload)];
    return (await sandbox.exec(sandbox.temporal, args)).code === 0;
  };
}

async function sendVoid(stage, name, payload) {
  const id = randomUUID();
  const taken = await (await senderFor(stage))?.(name, { ...payload, id });
  return taken && { detail: `${name} ${JSON.stringify(payload)}`, void: id };
}

export const malformedSignal = (stage) => sendVoid(stage, ...stage.random.pick(MALFORMED));

/** A cut at a gate that has been answered, or else at one that the node never gets as far as. */
export function lateSignal(stage) {
  const { id } = stage.random.pick(stage.user.closedGates) ?? { id: 'a/0' };
  return sendVoid(stage, 'decide', { gate: id, action: 'cut' });
}

/** If the repeat of the pause took effect, the run would never end. */
export async function repeatedSignal(stage) {
  const send = await senderFor(stage);
  const pause = { id: randomUUID() };
  if (!send) return undefined;
  const paused = await send('pause', pause);
  const resumed = await send('resume', { id: randomUUID() });
  return paused && resumed && (await send('pause', pause)) && { detail: 'pause, resume, the same pause' };
}
