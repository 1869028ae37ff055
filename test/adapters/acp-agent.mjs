// An ACP agent that misbehaves as its argument says.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const [habit] = process.argv.slice(2);
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const update = (fields) => send({ method: 'session/update', params: { sessionId: 's', update: fields } });
const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });

function prompt(params) {
  if (habit === 'dies') process.exit(7);
  if (habit === 'leaves-a-child') {
    spawn('sleep', ['100'], { stdio: 'inherit' });
    process.exit(7);
  }
  if (habit === 'replays-late') return { result: { stopReason: 'end_turn' } };
  if (habit === 'refuses') return { result: { stopReason: 'refusal' } };
  say('I will report {"status":"BLOCKED"} if I must.');
  update({ sessionUpdate: 'tool_call', toolCallId: 't', title: 'ls', kind: 'execute', status: 'completed' });
  const summary = params.prompt[0].text.includes('Short.') ? 'resumed' : 'fresh';
  for (const piece of ['{"sta', 'tus": "DONE",\n', `"summary": "${summary}"}`]) say(piece);
  update({ sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount: 3, currency: 'USD' } });
  if (habit === 'fails')
    return { error: { code: -32603, message: 'Internal error', data: { errorKind: 'rate_limit' } } };
  return { result: { stopReason: 'end_turn', usage: { inputTokens: 7, outputTokens: 3 } } };
}

function load() {
  const text = { type: 'text', text: 'An earlier prompt.' };
  if (habit !== 'loads-nothing') update({ sessionUpdate: 'user_message_chunk', content: text });
  return { result: {} };
}

const answers = {
  initialize: () => ({ result: { protocolVersion: 1, agentCapabilities: { loadSession: habit !== 'forgets' } } }),
  'session/new': () => ({ result: { sessionId: 's' } }),
  'session/load': load,
  'session/prompt': prompt,
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  send({ id, ...answers[method](params) });
  if (method === 'session/load') say('{"status":"NO_CHANGE"}');
}
