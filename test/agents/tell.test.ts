// Steering the real agents in mid-call.
import { join } from 'node:path';
import { CLI } from '../support/cli';
import { inTerminal, KEYS } from '../views/pty';
import { DONE } from './support/contract';
import { KEY, put } from './support/homes';
import { pause, steps } from './support/model';
import { callsOf, useAgents } from './support/site';

const agents = useAgents();
const FIRST_EDIT = { run: 'echo first-edit > a.txt; pwd' };

test.each(['claude', 'codex', 'gemini'])(
  'tell reaches %s in mid-call, in its conversation, with its edits kept',
  async (agent) => {
    const thinking = pause();
    agents.scripts = {
      'Task a': steps(FIRST_EDIT, thinking.step),
      'Task a, continued': steps({ run: 'echo in UTC >> a.txt' }, DONE),
    };
    const trial = await agents.site.plan({ agents: { implementer: agent }, nodes: { a: {} } }).start();
    await thinking.reached;
    expect((await trial.cli('diff', 'a')).stdout).toContain('+first-edit');
    expect([(await trial.steer('tell', 'a', 'Use UTC.')).code, trial.read('a.txt')]).toEqual([0, 'first-edit\nin UTC']);

    const [{ prompt, body }] = agents.asked('Task a, continued');
    expect(prompt).toContain('Use UTC.');
    for (const earlier of ['# Task a\\n', FIRST_EDIT.run]) expect(JSON.stringify(body)).toContain(earlier);
    expect(await callsOf(trial)).toEqual({
      a: [`${agent} implement standard interrupted`, `${agent} implement standard finished`],
    });
  },
);

test("attach opens the conversation in Claude Code's own interactive program", async () => {
  const { site } = agents;
  const thinking = pause();
  agents.scripts = {
    'Task a': steps(FIRST_EDIT, thinking.step),
    'Task a, continued': steps(DONE),
    '': steps({ say: 'Pleased-to-meet-you' }),
  };
  const trial = await site.plan({ agents: { implementer: 'claude' }, nodes: { a: {} } }).start();
  await thinking.reached;
  const workspace = agents.asked('Task a').at(-1).results[0].trim();
  // What a person has answered at its first start there.
  put(join(site.env.HOME, '.claude.json'), {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [KEY.slice(-20)] },
    projects: { [workspace]: { hasTrustDialogAccepted: true } },
  });
  const terminal = inTerminal([process.execPath, CLI, 'attach', 'a', '--run', trial.id], {
    cwd: site.repo.root,
    env: site.env,
  });
  await terminal.shows('Opening its conversation with claude');
  await terminal.shows('Interrupted');
  terminal.type('Hello-there');
  await terminal.shows('Hello-there');
  terminal.type(KEYS.enter);
  await terminal.shows('Pleased-to-meet-you');
  const { body } = agents.requests.find(({ prompt }) => prompt.includes('Hello-there'));
  expect(JSON.stringify(body)).toContain(FIRST_EDIT.run);

  terminal.type('/exit');
  await terminal.shows('/exit');
  terminal.type(KEYS.enter);
  await terminal.shows('Retry a now');
  terminal.type(`y${KEYS.enter}`);
  expect([await terminal.ended, (await trial.watch()).code, trial.read('a.txt')]).toEqual([0, 0, 'first-edit']);
  expect(JSON.stringify(agents.asked('Task a, continued')[0].body)).toContain('Hello-there');
});
