// The real agents in the sandbox: each with its own login and settings, its provider, and its conversation.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checks, until } from '../support/cli';
import { DONE } from './support/contract';
import { KEY, put } from './support/homes';
import { steps } from './support/model';
import { APPROVE, callsOf, killWorker, useAgents } from './support/site';

const agents = useAgents(['claude', 'codex', 'gemini', 'opencode']);

const LOGINS = {
  claude: '.claude/.credentials.json',
  codex: '.codex/auth.json',
  gemini: '.gemini/oauth_creds.json',
  opencode: '.local/share/opencode/auth.json',
};
const INSTRUCTIONS = {
  claude: '.claude/CLAUDE.md',
  codex: '.codex/AGENTS.md',
  gemini: '.gemini/GEMINI.md',
  opencode: '.config/opencode/AGENTS.md',
};
const FINDING = { severity: 'blocking', claim: 'It is misspelt.', file: 'a.txt', line: 1, basis: 'verified' };
const inHome = (path: string) => join(agents.site.env.HOME, path);

beforeAll(() => {
  for (const path of Object.values(LOGINS)) if (!existsSync(inHome(path))) put(inHome(path), {});
  for (const path of Object.values(INSTRUCTIONS)) put(inHome(path), 'Indent with tabs.\n');
  put(inHome('.claude/projects/other/talk.jsonl'), 'Of another project.\n');
});

test.each(Object.keys(LOGINS))(
  '%s sees its own login and instructions alone, and fixes a finding in its own conversation',
  async (agent) => {
    const files = [...Object.values(LOGINS), '.claude/projects/other/talk.jsonl'];
    const look = `for f in ${files.join(' ')}; do test -s ~/$f && echo $f; done > seen.txt; echo helo > a.txt`;
    agents.scripts = {
      'Task a': steps({ run: `echo Hidden. >> ~/${INSTRUCTIONS[agent]}; ${look}` }, DONE),
      'Review (combined) of a': steps(({ prompt }) =>
        prompt.includes('+helo') && !prompt.includes('+hello')
          ? { report: { verdict: 'NEEDS_CHANGES', findings: [FINDING] } }
          : APPROVE,
      ),
      'Task a, continued': steps({ run: 'echo hello > a.txt' }, DONE),
    };
    const trial = agents.site.plan({
      sandbox: { network: 'none' },
      agents: { implementer: agent },
      execution_policy: { reviews: ['combined'] },
      nodes: { a: { files: ['*.txt'], ...checks(`! env | grep -q ${KEY}`) } },
    });
    const { code, json } = await trial.run();
    expect([code, json.gates, trial.read('a.txt'), trial.read('seen.txt')]).toEqual([0, [], 'hello', LOGINS[agent]]);
    const round = [`${agent} implement standard finished`, `${agent} review capable finished`];
    expect(await callsOf(trial)).toEqual({ a: [...round, ...round] });
    expect(JSON.stringify(agents.asked('Task a')[0].body)).toContain('Indent with tabs.');
    expect(JSON.stringify(agents.asked('Task a, continued')[0].body)).toContain('# Task a\\n');
    expect(readFileSync(inHome(INSTRUCTIONS[agent]), 'utf8')).toBe('Indent with tabs.\n');
  },
);

test('a call of Claude Code goes on through kill -9 of the worker, and no request is repeated', async () => {
  const trial = agents.site.plan({ sandbox: { write: ['$DIR'] }, agents: { implementer: 'claude' }, nodes: { a: {} } });
  const run = `touch ${trial.dir}/began; while [ ! -e ${trial.dir}/go ]; do sleep 0.05; done; echo hello > a.txt`;
  agents.scripts = { 'Task a': steps({ run }, DONE) };
  await trial.start();
  await until(() => existsSync(join(trial.dir, 'began')));
  await killWorker(agents.site);
  trial.open('go');
  expect([(await trial.watch()).code, trial.read('a.txt'), agents.asked('Task a').length]).toEqual([0, 'hello', 2]);
});
