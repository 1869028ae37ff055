// Signals that must change nothing, sent with Temporal's own CLI.
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { markedProcesses } from './processes.mjs';

const MALFORMED = [
  ['decide', { gate: 'a/1' }],
  ['decide', { action: 'approve', gate: { id: 'a/1' } }],
  ['decide', { action: 'cut' }],
  ['activate', { nodes: [null] }],
  ['replan', { plan: 'unknown' }],
  ['replan', {}],
  ['finish', { now: true }],
  ['mirror', { consumed: 0, train: [] }],
  ['deliver', { gate: 'a/1', action: 'cut' }, '/phase/1'],
  ['progress', { node: 'a', execution: 1 }, '/phase/1'],
  ['allow', { budget: null }, '/node/a'],
];

const readJson = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined);

/**
 * A function that runs `temporal workflow <command>` on the run or a child of it, and returns whether the server accepted.
 * Undefined if the server is down.
 */
export async function temporalFor({ sandbox, user }) {
  const server = readJson(join(sandbox.stateDir, 'server/server.json'));
  const isOurs = ({ pid }) => pid === server.process.pid;
  if (server?.state !== 'ready' || !(await markedProcesses(sandbox.mark)).some(isOurs)) return undefined;
  const repos = join(sandbox.stateDir, 'repos');
  const records = (existsSync(repos) ? readdirSync(repos) : []).map((repo) =>
    join(repos, repo, 'runs', user.run, 'run.json'),
  );
  const run = records.map(readJson).find(Boolean);
  if (!run) return undefined;
  return async (command, child, ...flags) => {
    const target = ['--address', `127.0.0.1:${server.ports.grpc}`, '--workflow-id', run.workflowId + child];
    return (await sandbox.exec(sandbox.temporal, ['workflow', command, ...target, ...flags])).code === 0;
  };
}

async function senderFor(context, child = '') {
  const temporal = await temporalFor(context);
  return temporal && ((name, payload) => temporal('signal', child, '--name', name, '--input', JSON.stringify(payload)));
}

/** Sends a signal that the run must ignore. The oracle knows it by its id. */
async function sendInvalid(context, name, payload, child) {
  const id = randomUUID();
  const accepted = await (await senderFor(context, child))?.(name, { ...payload, id });
  return accepted && { detail: `${name} ${JSON.stringify(payload)}`, invalidSignal: id };
}

export const malformedSignal = (context) => sendInvalid(context, ...context.random.pick(MALFORMED));

/** Answers `cut` at a gate that is already closed or, if there is none yet, at a gate that never opens. */
export function lateSignal(context) {
  const { id } = (!context.user.hasSeenReset && context.random.pick(context.user.closedGates)) || { id: 'a/0' };
  return sendInvalid(context, 'decide', { gate: id, action: 'cut' });
}

/** Pauses, resumes, then sends the same pause again. If the repeat took effect, the run would never end. */
export async function repeatedSignal(context) {
  const send = await senderFor(context);
  const pause = { id: randomUUID() };
  if (!send) return undefined;
  const paused = await send('pause', pause);
  const resumed = await send('resume', { id: randomUUID() });
  return paused && resumed && (await send('pause', pause)) && { detail: 'pause, resume, the same pause' };
}
