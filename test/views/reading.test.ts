import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/cli';
import { at, gate, node } from './fixtures';
import { recordedRun } from './recorded';

const CLAUDE_EVENT = JSON.stringify({
  type: 'assistant',
  message: { content: [{ type: 'tool_use', name: 'Bash', input: { command: 'npm test' } }] },
});

test('logs strips the colour codes of a command that an agent ran', async () => {
  const run = await recordedRun();
  const content = [
    { type: 'tool_result', is_error: true, content: '\x1b[41m\x1b[1mFAIL\x1b[22m\x1b[49m cart.test.ts' },
  ];
  await run.job(
    { node: 'api', agent: 'claude' },
    `printf '%s\\n' '${JSON.stringify({ type: 'user', message: { content } })}'`,
  );
  expect((await run.cli('logs', 'api')).stdout).toContain('[error] FAIL cart.test.ts\n');
});

test('logs shows the last state of a line that was redrawn', async () => {
  const run = await recordedRun();
  await run.job({ node: 'api', kind: 'check', title: 'build' }, `printf '10%%\\r50%%\\r100%%\\n'`);
  expect((await run.cli('logs', 'api')).stdout).toMatch(/^100%$/m);
});

describe('an open run, with no worker up', () => {
  let run;
  beforeAll(async () => {
    run = await recordedRun();
    await run.job({ node: 'api', agent: 'claude' }, `echo '${CLAUDE_EVENT}'; echo grumble >&2`);
    await run.job({ node: 'api', kind: 'check', title: 'npm test' }, `printf '\\033[31mred %s\\n' "$API_KEY"; exit 1`);
    await run.job({ node: null, kind: 'check', title: 'lint' }, 'echo clean');
  });

  test.each([['status'], ['list'], ['logs', 'api'], ['diff'], ['report']])(
    '%s says so, and starts nothing',
    async (...args) => {
      const traces = () => [readdirSync(run.home), readdirSync(run.run.repo.dir), run.repo.state()];
      const before = traces();
      const { code, stdout, stderr } = await run.cli(...args);
      expect(code).toBe(0);
      expect(stdout + stderr).toContain('No worker is up');
      expect(traces()).toEqual(before);
    },
  );

  test.each<[string[], object]>([
    [['status'], { run: 'shop-1', gates: [{ id: 'api/1' }], worker_up: false, branch_lags: false }],
    [['list'], { runs: [{ run: 'shop-1', state: 'running', progress: { done: 3, total: 6 }, open_gates: 1 }] }],
    [['logs', 'run'], { node: null, jobs: [{ kind: 'check', title: 'lint', end: 'exited 0', lines: ['clean'] }] }],
    [['logs', 'api/1'], { node: 'api' }],
    [['diff', 'api'], { node: 'api', landed: false, diff: expect.stringContaining('\x1b[31m') }],
    [
      ['report'],
      { checklist: [{ node: 'schema' }], deviations: [{ node: 'cart' }, { node: 'coupons' }], audit: { peak: 3 } },
    ],
  ])('%j prints one JSON document', async (args, expected) => {
    expect(JSON.parse((await run.cli(...args, '--json')).stdout)).toMatchObject(expected);
  });

  test('logs puts an agent into words, and shows neither control sequences nor secrets', async () => {
    const { stdout } = await run.cli('logs', 'api');
    expect(stdout).toMatch(/implement · claude\n\[runs\] npm test\n\[stderr\] grumble\n[^]*check: npm test\n/);
    expect(stdout).toContain('npm test\nred [$API_KEY]\n── exited 1');
  });

  test("logs --raw keeps stdout for the jobs' own", async () => {
    const { stdout, stderr } = await run.cli('logs', 'api', '--raw');
    expect(stdout).toBe(`${CLAUDE_EVENT}\nred [$API_KEY]\n`);
    expect(stderr).toContain('grumble');
  });

  test.each<[string[], string[]]>([
    [[], ['db/orders.sql', 'src/cart.ts']],
    [['cart'], ['src/cart.ts']],
    [['api'], ['src/api.ts']],
    [['api/1'], ['src/api.ts']],
    [['checkout'], []],
  ])('diff %j shows %j', async (args, files) => {
    const { code, stdout } = await run.cli('diff', ...args);
    expect([code, [...stdout.matchAll(/^\+\+\+ b\/(.*)/gm)].map(([, file]) => file)]).toEqual([0, files]);
    expect(stdout).not.toContain('\x1b');
  });

  test('a piped diff is the patch that git gives, line endings included', async () => {
    expect((await run.cli('diff')).stdout.trimEnd()).toBe(run.repo.git('diff', 'main', 'execgraph/shop-1'));
  });

  test('report --html prints a page', async () => {
    expect((await run.cli('report', '--html')).stdout).toMatch(/^<!doctype html>[^]*<svg[^]*<\/html>\n$/);
  });

  test("ui gives a node's own page on a configured server", async () => {
    const server = { TEMPORAL_ADDRESS: '127.0.0.1:1', EXECGRAPH_UI_URL: 'http://127.0.0.1:2' };
    const { stdout } = await run.cliWith(server, 'ui', 'api');
    expect(stdout).toBe('http://127.0.0.1:2/namespaces/default/workflows/shop-1%2Fnode\n');
  });

  test.each<[string[], number, string]>([
    [['logs', 'apy'], 2, 'no node "apy". It has schema, survey, api'],
    [['status', '--run', 'other'], 2, 'There is no run "other"'],
    [['logs', 'api', '-f', '--json'], 2, 'cannot be used with'],
    [['run', '--detach', '--timeout', '1h'], 2, 'cannot be used with'],
    [['watch', '--timeout', 'soon'], 2, 'Give a duration'],
    [['ui'], 1, 'execgraph up'],
  ])('%j exits %d', async (args, code, words) => {
    expect(await run.cli(...args)).toMatchObject({ code, stderr: expect.stringContaining(words) });
  });
});

test('diff shows the commit that a gate shows, not work saved since', async () => {
  const run = await recordedRun();
  await run.setStatus({ gates: [gate('api/2', 'scope', 'Look.', run.status.tip)] });
  expect((await run.cli('diff', 'api')).stdout).toContain('+++ b/src/cart.ts');
});

test('logs -f follows live and new jobs until the node is finished', async () => {
  const run = await recordedRun();
  const first = run.job({ node: 'emails' }, 'echo one; until [ -e go ]; do sleep 0.05; done; echo two');
  const logs = run.cli('logs', 'emails', '-f');
  let printed = '';
  logs.child.stdout.on('data', (text) => (printed += text));
  await until(() => printed.includes('one'));
  writeFileSync(join(run.home, 'go'), '');
  await first;
  await until(() => printed.includes('two'));
  await run.job({ node: 'emails', kind: 'check', title: 'lint' }, 'echo three');
  await run.setStatus({ nodes: [node('emails', 'done')] });
  const { code, stdout } = await logs;
  expect([code, stdout.match(/^\w+$|exited 0/gm)]).toEqual([0, ['one', 'two', 'exited 0', 'three', 'exited 0']]);
});

test('an ended run says what comes next from what the repository holds', async () => {
  const run = await recordedRun();
  await run.setStatus({ state: 'cancelled', ended_at: at(12), gates: [] });
  expect(await run.cli('watch')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Unlanded work of 1 node (api)'),
  });

  await run.setStatus({ state: 'done' });
  expect(await run.cli('watch')).toMatchObject({ code: 0, stdout: expect.not.stringContaining('sync') });
  expect(existsSync(join(run.run.repo.dir, 'worker'))).toBe(false);
  run.repo.commit({ 'other.txt': 'The base moves.\n' });
  expect((await run.cli('status')).stdout).toContain('execgraph sync');

  run.repo.git('branch', '--force', 'execgraph/shop-1', run.status.base);
  expect(JSON.parse((await run.cli('status', '--json')).stdout).branch_lags).toBe(true);
});
