// What every agent must do, shown on its real program.
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { callAgent } from '../../../src/agents/call';
import { checkAgent } from '../../../src/agents/preflight';
import { readableLines } from '../../../src/agents/readable';
import { capabilities } from '../../../src/agents/registry';
import { liveJobs, stopJob } from '../../../src/jobs/job';
import { openBench } from './bench';
import { TOKENS } from './dialects';
import { KEY, put, type RealAgent } from './homes';
import { pause, steps } from './model';

export const WRITE = { write: 'hello.txt', content: 'hello\n' };
export const DONE = { report: { status: 'DONE', summary: 'Wrote it.' } };
/** The test's home is in the temporary folder, which Codex's sandbox otherwise leaves writable. */
export const WITHOUT_TMP = ['slash_tmp', 'tmpdir_env_var'].flatMap((name) => [
  '-c',
  `sandbox_workspace_write.exclude_${name}=true`,
]);

/** A fresh bench for each test of the file. */
export function useBench(agent: RealAgent) {
  const bench = {} as Awaited<ReturnType<typeof openBench>>;
  beforeEach(async () => void Object.assign(bench, await openBench(agent)));
  afterEach(() => bench.close());
  return bench;
}
type Bench = ReturnType<typeof useBench>;

export function commonContract(agent: RealAgent, bench: Bench, model: string) {
  const tokensOf = (requests: number) =>
    capabilities(agent).reportsTokens ? requests * (TOKENS.input + TOKENS.output) : null;

  test('edits and reports, is adopted in mid-call, and resumes without counting twice', async () => {
    const midway = pause();
    bench.model.script = steps(WRITE, midway.step, DONE);
    const call = bench.call({ agent: { use: agent, models: { standard: model } }, prompt: '/context is plain text.' });

    const following = new AbortController();
    const abandoned = callAgent(call, following.signal);
    await Promise.race([midway.reached, abandoned]);
    following.abort();
    await expect(abandoned).rejects.toThrow();
    midway.release({ run: 'echo "$EXECGRAPH_ROLE $EXECGRAPH_TIER"' });
    const first = await callAgent(call);

    expect(first.ending).toMatchObject({ kind: 'finished', report: { ...DONE.report, concerns: [] } });
    expect(readFileSync(join(bench.cwd, 'hello.txt'), 'utf8')).toBe('hello\n');
    expect(await callAgent(call)).toEqual(first);
    expect(bench.model.requests.map(({ results }) => results.length)).toEqual([0, 1, 2]);
    const { body, url, results } = bench.model.requests[2];
    expect(results[1]).toContain('implement standard');
    expect(body.model ?? url).toContain(model.split('/').at(-1));
    expect(first.usage.tokens).toBe(tokensOf(3));
    expect(first.usage.usd !== null).toBe(capabilities(agent).reportsUsd);

    const log = readFileSync(join(call.dir, 'stdout'), 'utf8').trim().split('\n');
    const readable = log.flatMap((line) => readableLines(agent, line)).join('\n');
    expect(readable).toMatch(/\[edits\] .*hello\.txt\n\[runs\] .*echo.*\n.*Wrote it/);

    bench.model.script = steps(DONE);
    const resume = { conversation: first.conversation, prompt: 'Now the fix.' };
    const second = await callAgent(bench.call({ agent: call.agent, prompt: 'The whole history.', resume }));
    expect(second.ending.kind).toBe('finished');
    expect(second.conversation.id).toBe(first.conversation.id);
    expect(bench.model.requests[3].prompt).toContain('Now the fix.');
    expect(JSON.stringify(bench.model.requests[3].body)).toContain('/context is plain text.');
    expect(second.usage.tokens).toBe(tokensOf(1));
    if (capabilities(agent).reportsUsd) expect(second.usage.usd).toBeLessThan(first.usage.usd);
  });

  test('reviews with git, and cannot write', async () => {
    const finding = { severity: 'blocking', claim: 'No greeting.', file: 'README.md', line: 1 };
    const report = { verdict: 'NEEDS_CHANGES', findings: [finding] };
    bench.model.script = steps(
      { run: 'git log --oneline' },
      WRITE,
      { run: 'touch a.txt' },
      { run: 'git log > b.txt' },
      { run: 'git log --output=c.txt' },
      { report },
    );
    const { ending } = await callAgent(bench.call({ role: 'review', access: 'read' }));
    expect(ending).toEqual({ kind: 'finished', report });
    expect(bench.model.requests[1].results[0]).toContain('The first commit');
    expect(readdirSync(bench.cwd).sort()).toEqual(['.git', 'README.md']);
  });

  test.each(['write', 'read'] as const)(
    'reads a folder outside its workspace and cannot edit it, with %s access',
    async (access) => {
      const folder = join(bench.home, 'the plan (1) [a]');
      put(join(folder, 'specs/api.md'), 'Greet in Welsh.\n');
      const edits = ['specs/api.md', 'new.md'].map((name) => ({ write: join(folder, name), content: 'No.\n' }));
      bench.model.script = steps({ read: join(folder, 'specs/api.md') }, ...edits, WRITE, DONE);
      const spec = { use: agent, args: agent === 'codex' ? WITHOUT_TMP : [] };
      const { ending } = await callAgent(bench.call({ agent: spec, access, readable: [folder] }));
      expect(ending.kind).toBe('finished');
      expect(bench.model.requests[1].results[0]).toContain('Greet in Welsh.');
      expect([readdirSync(folder), readFileSync(edits[0].write, 'utf8')]).toEqual([['specs'], 'Greet in Welsh.\n']);
      expect(readdirSync(bench.cwd).includes('hello.txt')).toBe(access === 'write');
    },
  );

  test("writes tools' and agents' configuration, and runs a check with its PATH and variables", async () => {
    const paths = ['.npmrc', '.husky/pre-commit', '.vscode/settings.json', '.envrc', '.github/workflows/ci.yml'];
    paths.push('.claude/rules/a.md', '.codex/config.toml', '.agents/notes.md', '.gemini/notes.md', '.aws/config');
    paths.push('.yarnrc.yml', '.devcontainer/Dockerfile', '.pre-commit-config.yaml', 'lefthook.yml');
    paths.push('.cargo/config.toml', '.mcp.json', '.gitattributes');
    // Gemini CLI's file tools refuse `.env` itself, whatever the settings.
    paths.push(agent === 'gemini' ? '.env.example' : '.env');
    put(join(bench.home, 'bin/lint'), '#!/bin/sh\ngit add .npmrc && echo "$1 problems with $DB_TOKEN"\n');
    bench.env.DB_TOKEN = 'local';
    chmodSync(join(bench.home, 'bin/lint'), 0o755);
    bench.model.script = steps(...paths.map((write) => ({ write, content: '# new\n' })), { run: 'lint 0' }, DONE);
    expect((await callAgent(bench.call())).ending).toMatchObject({ kind: 'finished', report: { concerns: [] } });
    for (const path of paths) expect([path, readFileSync(join(bench.cwd, path), 'utf8')]).toEqual([path, '# new\n']);
    expect(bench.model.requests.at(-1).results.at(-1)).toContain('0 problems with local');
  });

  test('is cancelled with nothing left running, and goes on from there', async () => {
    const midway = pause();
    bench.model.script = steps(WRITE, midway.step);
    const call = bench.call();
    const result = callAgent(call);
    await Promise.race([midway.reached, result]);
    await stopJob(call.dir);
    const { ending, conversation } = await result;
    expect(ending.kind).toBe('lost');
    expect(liveJobs(join(call.dir, '..'))).toEqual([]);

    bench.model.script = steps(DONE);
    const resumed = await callAgent(bench.call({ resume: { conversation, prompt: 'Go on.' } }));
    expect(resumed).toMatchObject({ ending: { kind: 'finished' }, conversation: { id: conversation.id } });
    expect(JSON.stringify(bench.model.requests.at(-1).body)).toContain('hello.txt');
  });

  test('starts fresh when its conversation is gone', async () => {
    bench.model.script = steps(DONE);
    const conversation = { id: '11111111-1111-4111-8111-111111111111', total: { usd: 0.0001, tokens: 5 } };
    const call = bench.call({ prompt: 'The whole history.', resume: { conversation, prompt: 'Go on.' } });
    const result = await callAgent(call);
    expect(result).toMatchObject({ ending: { kind: 'finished' }, usage: { tokens: tokensOf(1) } });
    expect(result.conversation.id).not.toBe(conversation.id);
    expect(await callAgent(call)).toEqual(result);
    expect(bench.model.requests.map(({ prompt }) => prompt)).toEqual([expect.stringContaining('The whole history.')]);
  });

  test.each([
    [401, 'no_login'],
    [500, 'outage'],
  ] as const)('takes %d for %s', async (fail, kind) => {
    bench.model.script = steps({ fail });
    expect((await callAgent(bench.call())).ending.kind).toBe(kind);
  });

  test('takes 429 for a limit, and still knows its task afterwards', async () => {
    bench.model.script = steps({ fail: 429 });
    const { ending, conversation } = await callAgent(bench.call());
    expect(ending.kind).toBe('limit');
    bench.model.script = steps(DONE);
    await callAgent(bench.call({ resume: { conversation, prompt: 'Go on.' } }));
    expect(JSON.stringify(bench.model.requests.at(-1).body)).toContain('Write a greeting.');
  });

  test('passes preflight with no model request and no key shown', async () => {
    const found = await checkAgent({ use: agent }, { cwd: bench.cwd, env: bench.env, access: 'write' });
    expect(found.filter(({ level }) => level !== 'ok')).toEqual([]);
    expect(found[0]).toMatchObject({ subject: `${agent} program`, detail: expect.stringMatching(/\d+\.\d+\.\d+/) });
    expect(JSON.stringify(found)).not.toContain(KEY);
    expect(bench.model.requests).toEqual([]);
  });
}

/** For the agents that have a command line of their own. */
export function nativeContract(bench: Bench) {
  test.each([
    ['prose', { say: 'All done.' }],
    ['the wrong shape', { report: { status: 'FINE' } }],
  ])('takes %s for an invalid report', async (_, reply) => {
    bench.model.script = steps(reply);
    expect((await callAgent(bench.call())).ending.kind).toBe('invalid_report');
  });

  test('tells no credit from a limit', async () => {
    bench.model.script = steps({ fail: 'no_credit' });
    expect((await callAgent(bench.call())).ending.kind).toBe('no_credit');
  });

  test('takes an unreachable provider for an outage', async () => {
    bench.model.stop();
    expect((await callAgent(bench.call())).ending.kind).toBe('outage');
  });

  test('passes on a prompt of 1 MB', async () => {
    bench.model.script = steps(DONE);
    const prompt = `${'word '.repeat(200_000)}The end.`;
    const { ending } = await callAgent(bench.call({ prompt }));
    expect(ending.kind).toBe('finished');
    expect(bench.model.requests[0].prompt.includes(prompt)).toBe(true);
  });
}
