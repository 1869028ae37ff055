// Runs with the real agents, when all goes as it should.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checks, Site } from '../support/cli';
import { emptyRepo, makeRepo } from '../support/repo';
import { DONE } from './support/contract';
import { TOKENS } from './support/dialects';
import { steps } from './support/model';
import { APPROVE, callsOf, useAgents } from './support/site';

const agents = useAgents();
const SHOP = join(__dirname, '../../examples/shop');

const write = (content: string) => ({ write: 'a.txt', content });
const FINDING = { severity: 'blocking', claim: 'It is misspelt.', file: 'a.txt', line: 1, basis: 'verified' };

/** A typo, a review that finds it, and the fix. */
function scriptFix(review: string): void {
  agents.scripts = {
    'Task a': steps(write('helo\n'), DONE),
    [`Review (${review}) of a`]: steps({ run: 'cat a.txt' }, ({ results }) =>
      results[0].includes('helo') ? { report: { verdict: 'NEEDS_CHANGES', findings: [FINDING] } } : APPROVE,
    ),
    'Task a, continued': steps({ run: 'echo hello > a.txt' }, DONE),
  };
}

test.each([
  ['Claude Code, in a fresh conversation', 'claude', 'combined'],
  ['Codex', 'codex', 'combined'],
  ['the implementer itself', 'claude', 'self'],
])("a review by %s leads to a fix in Claude Code's own conversation", async (_, reviewer, review) => {
  scriptFix(review);
  const trial = agents.site.plan({
    agents: { implementer: 'claude', reviewer },
    execution_policy: { reviews: [review] },
    nodes: { a: checks('test -f a.txt') },
  });
  const { code, json } = await trial.run();
  expect([code, trial.landed(), trial.read('a.txt')]).toEqual([0, ['a'], 'hello']);
  const round = ['claude implement standard finished', `${reviewer} review capable finished`];
  expect(await callsOf(trial)).toEqual({ a: [...round, ...round] });

  const remembersTask = ({ body }) => JSON.stringify(body).includes('# Task a\\n');
  const [fix] = agents.asked('Task a, continued');
  expect(fix.prompt).toContain(FINDING.claim);
  expect(remembersTask(fix)).toBe(true);
  expect(remembersTask(agents.asked(`Review (${review}) of a`)[0])).toBe(review === 'self');
  // Claude Code reports totals across resumes, and each request still counts once.
  expect(json.cost).toMatchObject({
    tokens: agents.requests.length * (TOKENS.input + TOKENS.output),
    partial: reviewer === 'codex',
  });
});

test.each([
  ['claude', 'CLAUDE.local.md'],
  ['codex', 'AGENTS.md'],
  ['gemini', 'GEMINI.md'],
])('%s is told what an ignored %s says, as implementer and as reviewer', async (implementer, file) => {
  const site = agents.site.beside(makeRepo({ '.gitignore': `${file}\n` }).write({ [file]: 'Indent with tabs.\n' }));
  agents.scripts = { 'Task a': steps(write('hello\n'), DONE) };
  const trial = site.plan({ agents: { implementer }, execution_policy: { reviews: ['combined'] }, nodes: { a: {} } });
  expect([(await trial.run()).code, trial.files()]).toEqual([0, ['.gitignore', 'a.txt']]);
  for (const heading of ['Task a', 'Review (combined) of a'])
    expect(JSON.stringify(agents.asked(heading)[0].body)).toContain('Indent with tabs.');
});

test("Claude Code lands .npmrc and a git hook, under the checkout's untracked settings, which preflight sees too", async () => {
  const settings = { apiKeyHelper: 'echo made-up-team-key', permissions: { deny: ['Edit(.envrc)'] } };
  const repo = makeRepo({ 'a.txt': '' }).write({ '.claude/settings.local.json': JSON.stringify(settings) });
  const { ANTHROPIC_API_KEY: _, ...env } = agents.site.env;
  const paths = ['.envrc', '.husky/pre-commit', '.npmrc'];
  agents.scripts = { 'Task a': steps(...paths.map((write) => ({ write, content: '# new\n' })), DONE) };
  const trial = new Site(repo, env).plan({ agents: { implementer: 'claude' }, nodes: { a: { files: paths } } });
  const { code, stderr } = await trial.run();
  expect([code, trial.files()]).toEqual([0, ['.husky/pre-commit', '.npmrc', 'a.txt']]);
  expect(stderr).toContain('Billed to the API key from apiKeyHelper');
  expect(await trial.report()).toMatch(/refused permission for writing \.envrc/);
});

test.each([
  ['claude', []],
  ['claude', ['--sandbox']],
  ['codex', ['--sandbox']],
])('the example runs to its end with --agent %s %j, which makes the edits with its own tools', async (agent, flags) => {
  const repo = emptyRepo();
  cpSync(SHOP, repo.root, { recursive: true });
  repo.commit();
  const nodes = ['checkout', 'discounts', 'schema', 'shipping', 'tax'];
  const prepared = (node: string) =>
    readdirSync(join(SHOP, 'scripted', node), { recursive: true, encoding: 'utf8' })
      .filter((path) => path.endsWith('.js'))
      .map((path) => ({ write: path, content: readFileSync(join(SHOP, 'scripted', node, path), 'utf8') }));
  for (const node of nodes) agents.scripts[`Task ${node}`] = steps(...prepared(node), DONE);

  const site = agents.site.beside(repo);
  const { code, json, stderr } = await site.cli('run', '--agent', agent, '--json', ...flags);
  expect({ code, ...json }).toMatchObject({ code: 0, state: 'done', cost: { partial: false } });
  expect(stderr).toMatch(/Billed to (the API key from ANTHROPIC_API_KEY|its model provider "scripted")/);
  expect(stderr.includes('Sandbox:')).toBe(flags.length > 0);
  expect(repo.git('rev-list', '--count', `main..${json.branch}`)).toBe(String(nodes.length));
  for (const { write, content } of nodes.flatMap(prepared))
    expect(repo.git('show', `${json.branch}:${write}`)).toBe(content.trimEnd());
  expect((await site.cli('logs', 'tax')).stdout).toMatch(/\[edits\] .*src\/tax\.js/);
});
