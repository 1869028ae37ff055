import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { answerPermission } from '../../src/agents/acp/permissions';
import { callAgent } from '../../src/agents/call';
import { callOf } from './support';

const agent = (habit: string) => ({
  use: 'acp' as const,
  command: [process.execPath, join(__dirname, 'acp-agent.mjs'), habit],
});
const resume = { conversation: { id: 's', total: { usd: 1, tokens: null } }, prompt: 'Short.' };

test("the report is the last message, and the cost is this call's", async () => {
  expect(await callAgent(callOf(agent('behaves'), { resume }))).toMatchObject({
    ending: { kind: 'finished', report: { status: 'DONE', summary: 'resumed' } },
    usage: { usd: 2, tokens: 10 },
  });
});

test.each(['forgets', 'loads-nothing'])('an agent that %s starts fresh, in a sibling job', async (habit) => {
  const call = callOf(agent(habit), { resume });
  expect(await callAgent(call)).toMatchObject({ ending: { report: { summary: 'fresh' } }, usage: { usd: 3 } });
  expect(existsSync(`${call.dir}-fresh`)).toBe(true);
});

test.each([
  [agent('dies'), { kind: 'died', detail: 'The agent exited with code 7.' }],
  [agent('leaves-a-child'), { kind: 'died', detail: 'The agent exited with code 7.' }],
  [agent('refuses'), { kind: 'died', detail: expect.stringContaining('refusal') }],
  [agent('fails'), { kind: 'limit' }],
  [agent('replays-late'), { kind: 'invalid_report' }],
  [
    { ...agent('behaves'), models: { standard: 'm' } },
    { kind: 'died', detail: expect.stringContaining('`models`') },
  ],
  [{ use: 'acp' as const, command: ['./absent'] }, { kind: 'no_program' }],
])('%# ends as it should', async (spec, ending) => {
  expect((await callAgent(callOf(spec, { resume }))).ending).toMatchObject(ending);
});

test.each([
  ['read', undefined, 'yes'],
  ['execute', 'git diff HEAD~1 -- src/a.ts', 'yes'],
  ['execute', `git log --format='%s; %an' | head -3 && grep -n "a b" c`, 'yes'],
  ['execute', 'git diff --output=a', 'no'],
  ['execute', `git diff '--out'"put=a"`, 'no'],
  ['execute', 'cat a > b', 'no'],
  ['execute', 'cat a | tee b', 'no'],
  ['execute', 'cat a & touch b', 'no'],
  ['execute', 'cat "$(touch a)"', 'no'],
  ['execute', `'cat a' b`, 'no'],
  ['execute', 'catch', 'no'],
  ['execute', 'git log; touch a', 'no'],
  ['execute', 'git log\ntouch a', 'no'],
  ['execute', 'git show $(touch a)', 'no'],
  ['execute', undefined, 'no'],
  ['edit', undefined, 'no'],
  ['other', undefined, 'no'],
])('a reading call that asks to %s %j is told %s', (kind, command, optionId) => {
  const options = [
    { kind: 'allow_once', optionId: 'yes' },
    { kind: 'reject_once', optionId: 'no' },
  ];
  const request: any = { options, toolCall: { rawInput: { command } } };
  const transcript: any = { followTool: () => ({ kind }), print() {} };
  expect(answerPermission(request, { access: 'read', readable: [] }, transcript).outcome).toEqual({
    outcome: 'selected',
    optionId,
  });
});
