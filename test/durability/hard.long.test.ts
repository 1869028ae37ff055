// Hard input, end to end. The parts are tested alone in test/jobs, test/adapters and test/graph.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checks, gates, isAlive, Site, states } from '../support/cli';
import { makeRepo, tempDir } from '../support/repo';

const MB = 1024 * 1024;
/** `FLOOD_MB=1024 npm test -- hard` is the full size. */
const FLOOD_MB = Number(process.env.FLOOD_MB ?? 100);
const LONG_TEXT = `${'A line of context.\n'.repeat(MB / 19)}Its last line.`;
const parallel = { execution_policy: { parallel_execution: 'allowed', max_active_groups: 8 } };

let site: Site;
beforeAll(async () => {
  const repo = makeRepo({ 'long notes.md': LONG_TEXT });
  const outside = join(tempDir(), 'secret');
  writeFileSync(outside, 'secret');
  symlinkSync(outside, join(repo.root, 'link'));
  site = await Site.open(repo);
});

const megabytesOf = (pid: number) => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024;

test('agents and checks that flood, hang, leave daemons or garble their reports are all got past', async () => {
  const flood = `yes 'much to say' | head -c ${FLOOD_MB * MB}; echo; echo last words`;
  const report = (command: string) => [{ usual: true as const, sh: `${command} > "$EXECGRAPH_REPORT"` }, {}];
  const daemon = `require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'inherit' })`;
  const trial = site.plan({
    ...parallel,
    nodes: {
      flood: {},
      endless: { timeout: '4s' },
      daemon: {},
      binary: checks('head -c 1000000 /dev/urandom; test -e binary.txt'),
      huge: {},
      garbled: {},
      long: { context_packet: 'long notes.md' },
    },
  });
  trial.setScript({
    flood: [{ usual: true, sh: flood }],
    endless: [{ sh: 'trap "" INT; while :; do echo still here; sleep 0.1; done' }, { usual: true }],
    daemon: [{ usual: true, sh: `node -e "console.log(${daemon}.pid); process.exit()" > ${trial.dir}/daemon` }],
    binary: [{ sh: 'head -c 1000000 /dev/urandom; head -c 1000000 /dev/urandom >&2; exit 1' }, {}, { usual: true }],
    huge: report(`(printf '{"summary":"'; yes | tr -d '\\n' | head -c ${20 * MB}; echo '"}')`),
    garbled: report(`printf '{"status": \\377\\000'`),
  });
  const worker = (await site.services()).workers[0].pid;
  const memory = [megabytesOf(worker)];
  const sampling = setInterval(() => memory.push(megabytesOf(worker)), 200);
  const { code, json } = await trial.run().finally(() => clearInterval(sampling));

  expect([code, gates(json), trial.landed().length]).toEqual([0, [], 7]);
  if (process.env.FLOOD_MB) console.log(`The worker had ${memory[0]} MB, and at most ${Math.max(...memory)} MB.`);
  expect(Math.max(...memory) - memory[0]).toBeLessThan(300);

  const { stdout: log } = await trial.cli('logs', 'flood', '--raw');
  expect(log.length).toBeLessThan(33 * MB);
  expect(log.slice(4 * MB, 4 * MB + 200)).toContain('bytes were dropped here. A log is capped at 32 MiB');
  expect(log.slice(-20)).toContain('last words');
  expect((await trial.cli('logs', 'binary')).stdout.match(/(?![\n\t])\p{Cc}/u)).toBeNull();

  const retryOf = (node: string) => trial.calls(node)[1].prompt;
  expect(retryOf('endless')).toContain('timed out');
  expect(retryOf('huge')).toContain('over the limit of 1 MB');
  expect(retryOf('garbled')).toContain('not a JSON object');
  expect(trial.calls('long')[0].prompt.includes(LONG_TEXT)).toBe(true);
  expect([Number(trial.lines('daemon')[0]), trial.calls('endless')[0].pid].map(isAlive)).toEqual([false, false]);

  // None of it went through Temporal.
  const listed = await site.temporal('workflow', 'list', '-o', 'json');
  expect(Math.max(...listed.json.map(({ historySizeBytes }) => Number(historySizeBytes ?? 0)))).toBeLessThan(MB / 2);
});

test('ids, titles and paths stay text', async () => {
  const ids = ['two words', `it's "$(touch run)"`, '../..', '-rf', '支払い', '__proto__', 'Two Words'];
  const paths = ['a b/c d', `it's "$(touch run)"`, '..a/b..', '-rf', '文書/é', ':(top)x', 'back`tick`;'];
  const title = (id: string) => `--amend ${id} \u001b[2J<b>\`touch run\`\nExecgraph-Node: forged`;
  const [question, ...others] = ids;
  const write = (id: string) => ({ write: { [paths[ids.indexOf(id)]]: id } });
  const asking = (id: string) => [{ report: { status: 'NEEDS_CONTEXT', question: title(id) } }, write(id)];
  const trial = site.plan(
    {
      ...parallel,
      project: { id: '-../$(touch run) 店' },
      nodes: Object.fromEntries(
        ids.map((id, place) => [
          id,
          { title: title(id), files: [paths[place]], ...checks('grep -rqF --exclude-dir=.git -e "$EXECGRAPH_NODE" .') },
        ]),
      ),
    },
    Object.fromEntries([[question, [write(question)]], ...others.map((id) => [id, asking(id)])]),
  );
  const waiting = (await trial.run()).json;
  expect(states(waiting)[question]).toBe('done');

  // The commands that it suggests work in a shell, once an answer is filled in.
  const answers = waiting.gates.map(({ commands }) => commands[0].replace('<answer>', 'Yes.'));
  expect(answers).toHaveLength(others.length);
  expect(await site.shell(answers.join(' &&\n'))).toMatchObject({ code: 0 });

  const { code, json } = await trial.watch();
  expect([code, json.nodes.map(({ id }) => id), trial.landed().sort()]).toEqual([0, ids, ids.toSorted()]);
  expect(paths.map((path) => trial.read(path))).toEqual(ids);
  expect(trial.files().sort()).toEqual([...paths, 'long notes.md'].sort());
  expect(readdirSync(site.repo.root).sort()).toEqual(['.git', 'link', 'long notes.md']);
  for (const args of [['status'], ['report'], ['logs', '--', '-rf'], ['diff', '../..']] as [string][]) {
    const shown = await trial.cli(...args);
    expect([args, shown.code, shown.stdout.includes('\u001b')]).toEqual([args, 0, false]);
  }
});

describe('nothing starts for', () => {
  const node = 'nodes: { a: { goal_condition: Do it, verification: { required_checks: [] }';
  const agent = 'agents: { implementer: { use: command, command: ["true"] } }';
  const bomb = Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n');

  test.each([
    ['an alias bomb', `x-0: &a0 []\n${bomb}\n${node}, acceptance: *a30 } }`, 'Aliases expand'],
    ['deep nesting', `x: ${'['.repeat(100_000)}`, 'nests deeper'],
    ['a copy from above the repository', `workspace: { copy: [../secret] }\n${node} } }`, '../secret'],
    ['a copy through a link', `workspace: { copy: [link] }\n${node} } }`, 'leads out of the repository'],
    ['context from above the repository', `${node}, context_packet: ../notes.md } }`, '../notes.md'],
    ['context through a link', `${node}, context_packet: link } }`, 'leads out of the repository'],
  ])('%s', async (_, text, message) => {
    const file = join(tempDir(), 'graph.yaml');
    writeFileSync(file, `${agent}\n${text}\n`);
    const { code, stderr } = await site.cli('run', file, '--id', 'refused', '--yes');
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect(existsSync(join(site.repo.gitDir, 'refs/execgraph/runs/refused'))).toBe(false);
  });
});
