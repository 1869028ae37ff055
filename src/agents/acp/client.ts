// The job that drives an ACP agent through one prompt. Such an agent dies with whoever holds its pipes, so this is a
// program of its own, which outlives the worker and prints what happens as lines of JSON.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentCapabilities, ClientContext, SessionConfigOption } from '@agentclientprotocol/sdk' with {
  'resolution-mode': 'import',
};
import { messageOf } from '../../errors';
import { amountAt, valueAt, sum } from '../../text/json';
import type { ClientOptions, Stage } from './events';
import { answerPermission } from './permissions';
import { Transcript } from './transcript';

/** How long the agent gets to save its session and exit. The job's supervisor ends whatever remains. */
const EXIT_WAIT_MS = 3000;
const QUIET_MS = 250;

const options = JSON.parse(process.argv[2] ?? '') as ClientOptions;
const transcript = new Transcript();
let stage: Stage = 'spawn';
const replayed: string[] = [];

async function main(): Promise<void> {
  const [program = '', ...args] = options.argv;
  const agent = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const exit = new Promise<string>((settle) => agent.on('exit', (code, signal) => settle(signal ?? `code ${code}`)));
  // The SDK is an ES module, which not every Node 20 can `require`.
  const [acp, prompt] = await Promise.all([
    import('@agentclientprotocol/sdk'),
    text(process.stdin),
    once(agent, 'spawn'),
  ]);

  stage = 'initialize';
  const conversation = acp
    .client({ name: 'execgraph' })
    .onRequest('session/request_permission', ({ params }) => answerPermission(params, options, transcript))
    .onNotification('session/update', ({ params }) => {
      // Loading a session replays its old messages, which must not pass for this call's report.
      if (stage === 'prompt') transcript.update(params.update);
      else replayed.push(params.update.sessionUpdate);
    })
    .connectWith(
      acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout) as ReadableStream<Uint8Array>),
      (connection) => converse(connection, acp.PROTOCOL_VERSION, prompt),
    );
  // A child of the agent may keep the pipe open after the agent has died.
  const death = exit.then(async (how) => Promise.reject(new Error(await sleep(500, `The agent exited with ${how}.`))));
  try {
    await Promise.race([conversation, death]);
  } catch (error) {
    // An error with no code did not come from the agent. Wait for its exit, which says more than "connection closed".
    if (typeof valueAt(error, 'code') !== 'number') await Promise.race([death, sleep(EXIT_WAIT_MS)]);
    throw error;
  } finally {
    agent.stdin.end();
    await Promise.race([exit, sleep(EXIT_WAIT_MS)]);
  }
}

async function converse(connection: ClientContext, protocolVersion: number, prompt: string): Promise<void> {
  const { agentCapabilities } = await connection.request('initialize', { protocolVersion, clientCapabilities: {} });
  const { sessionId, configOptions } = await openSession(connection, agentCapabilities ?? {});
  transcript.print({ type: 'session', id: sessionId });
  stage = 'session';
  if (options.model) await chooseModel(connection, sessionId, configOptions ?? [], options.model);

  stage = 'prompt';
  const response = await connection.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: prompt }] });
  // Usage is not in the stable protocol yet, but agents send it.
  const usage = valueAt(response, 'usage');
  const tokens =
    amountAt(usage, 'totalTokens') ?? sum([amountAt(usage, 'inputTokens'), amountAt(usage, 'outputTokens')]);
  transcript.print({ type: 'stopped', reason: response.stopReason, tokens: tokens ?? undefined });
}

async function openSession(
  connection: ClientContext,
  { loadSession, sessionCapabilities }: AgentCapabilities,
): Promise<{ sessionId: string; configOptions?: SessionConfigOption[] | null }> {
  const { sessionId } = options;
  // An agent that takes no further folders asks before it reads there, if it minds at all.
  const folders = sessionCapabilities?.additionalDirectories && { additionalDirectories: options.readable };
  const place = { cwd: process.cwd(), mcpServers: [], ...folders };
  stage = sessionId === undefined ? 'session' : 'load';
  if (sessionId === undefined) return connection.request('session/new', place);
  if (!loadSession) throw new Error('The agent cannot load a session.');
  const loaded = await connection.request('session/load', { ...place, sessionId });
  // The protocol has the replay end before the answer, but not every agent waits for that.
  for (let seen = -1; seen < replayed.length; await sleep(QUIET_MS)) seen = replayed.length;
  // Some agents forget a prompt that got no answer. The short follow-up prompt would then arrive with no task.
  if (!replayed.includes('user_message_chunk')) throw new Error('The session is empty.');
  return { ...loaded, sessionId };
}

async function chooseModel(
  connection: ClientContext,
  sessionId: string,
  offered: SessionConfigOption[],
  model: string,
): Promise<void> {
  const option = offered.find(({ category, id }) => category === 'model' || id === 'model');
  if (!option) throw new Error('The agent offers no choice of model: remove its `models`, and name one in `args`.');
  await connection.request('session/set_config_option', { sessionId, configId: option.id, value: model });
}

function fail(error: unknown): number {
  const code = valueAt(error, 'code');
  const data = valueAt(error, 'data');
  const message = data ? `${messageOf(error)} ${JSON.stringify(data)}` : messageOf(error);
  transcript.print({ type: 'failed', stage, message, code: typeof code === 'number' ? code : undefined });
  return 1;
}

// The agent gets the signal too. Closing its pipes or sending `session/cancel` would make some forget the whole turn.
process.on('SIGINT', () => undefined);

void main()
  .then(() => 0, fail)
  .then((code) => process.exit(code));
