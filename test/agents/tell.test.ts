// Steering the real agents in mid-call.
import { join } from 'node:path';
import { CLI } from '../support/cli';
import { inTerminal } from '../views/pty';
import { DONE } from './support/contract';
import { KEY, put } from './support/homes';
import { pause, steps } from './support/model';
import { callsOf, useAgents } from './support/site';

const agents = useAgents();
const FIRST_EDIT = { run: 'echo first-edit > a.txt' };

test.each(['claude', 'codex'])(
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
  agents.scripts = { 'Task a': steps(FIRST_EDIT, thinking.step), '': steps({ say: 'Pleased-to-meet-you' }) };
  const trial = await site.plan({ agents: { implementer: 'claude' }, nodes: { a: {} } }).start();
  await thinking.reached;
  // What a person has answered at its first start.
  put(join(site.env.HOME, '.claude.json'), {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [KEY.slice(-20)] },
    projects: { [site.env.HOME]: { hasTrustDialogAccepted: true } },
  });
  const terminal = inTerminal([process.execPath, CLI, 'attach', 'a', '--run', trial.id], {
    cwd: site.repo.root,
    env: site.env,
  });
  const peek = setInterval(() => require('node:fs').writeFileSync('/tmp/tell-pty.txt', terminal.text()), 1000).unref();
  await terminal.shows('Opening its conversation with claude');
  await terminal.shows('PEEK');
});
