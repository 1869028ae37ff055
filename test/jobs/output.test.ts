import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { CAP_BYTES, trim } from '../../src/jobs/log-cap';
import { runJob } from '../../src/jobs/job';
import { outputFile, outputLines, outputTail } from '../../src/jobs/output';
import { awaitFile, killSupervisor, linesOf, useSandbox } from './support';

const box = useSandbox();
const log = () => outputFile(box.root, 'stdout');
const print = (data) => appendFileSync(log(), data);
const NOTICE = /^\[execgraph: (\d+) bytes were dropped here\. A log is capped at 32 MiB/;

describe('reading', () => {
  test('no output is empty', async () => {
    expect([await linesOf(box.root), outputTail(box.root, 'stdout', 10)]).toEqual([[], '']);
  });

  test('CRLF, blank lines, binary and an unfinished last line', async () => {
    print(Buffer.from('a\r\n\n\xff\0\nlast', 'latin1'));
    expect(await linesOf(box.root)).toEqual(['a', '', '\ufffd\0', 'last']);
  });

  test('characters are not split between chunks or at the start of a tail', async () => {
    print('語'.repeat(50_000));
    expect(await linesOf(box.root)).toEqual(['語'.repeat(50_000)]);
    expect(outputTail(box.root, 'stdout', 8)).toBe('語語');
  });

  test('a huge line is cut, and the next is whole', async () => {
    print(`${'x'.repeat(9_000_000)}\nnext\n`);
    const [huge, next] = await linesOf(box.root);
    expect([huge.length, huge.at(-1), next]).toEqual([4 * 2 ** 20 + 1, '…', 'next']);
  });

  test('following waits for the file, and reads what is left when told to end', async () => {
    const following = new AbortController();
    const lines = outputLines(box.root, 'stdout', { follow: following.signal })[Symbol.asyncIterator]();
    const first = lines.next();
    print('one\ntw');
    expect((await first).value).toBe('one');
    print('o\n');
    following.abort();
    expect([(await lines.next()).value, (await lines.next()).done]).toEqual(['two', true]);
  });

  test.each([
    ['keeps up misses nothing', 33_000, 0],
    ['is behind is told of the gap', 10_000, 1],
  ])('a reader that %s when the log is trimmed', async (_case, readFirst, gaps) => {
    const numbered = (from, to) =>
      Array.from({ length: to - from }, (_, n) => `${from + n}`.padEnd(1023) + '\n').join('');
    print(numbered(0, 34_000));
    const seen: number[] = [];
    let notices = 0;
    for await (const line of outputLines(box.root, 'stdout')) {
      if (NOTICE.test(line)) notices++;
      else if (line.length === 1023) seen.push(Number(line));
      if (seen.length === readFirst) {
        print(numbered(34_000, 35_000));
        trim(log());
      }
    }
    expect(seen.at(-1)).toBe(34_999);
    expect(seen.filter((n, at) => at > 0 && n <= seen[at - 1])).toEqual([]);
    expect(seen.filter((n, at) => at > 0 && n !== seen[at - 1] + 1)).toHaveLength(gaps);
    expect(notices).toBe(gaps);
  });
});

describe('the cap', () => {
  const flood = (bytes) => `echo first; yes ${'x'.repeat(999)} | head -c ${bytes}; echo last`;

  async function expectCapped(dir, bytes) {
    const { size } = statSync(outputFile(dir, 'stdout'));
    expect(size).toBeLessThanOrEqual(CAP_BYTES);
    const lines = await linesOf(dir);
    expect([lines[0], lines.at(-1)]).toEqual(['first', 'last']);
    const [notice, ...others] = lines.filter((line) => NOTICE.test(line));
    expect(others).toEqual([]);
    // Every byte is either kept or counted, so no write was lost in a race with a trim.
    expect(size - `\n${notice}\n`.length + Number(NOTICE.exec(notice)![1])).toBe(bytes + 'first\nlast\n'.length);
  }

  test('of 1 GB, the start and the end are kept', async () => {
    const spec = box.job(flood(1e9));
    expect(await runJob(spec)).toMatchObject({ code: 0 });
    await expectCapped(spec.dir, 1e9);
  });

  test('the follower keeps it once the supervisor is dead', async () => {
    const untilTrimmed = `while [ $(wc -c < jobs/job/stdout) -gt ${CAP_BYTES} ]; do sleep 0.02; done`;
    const spec = box.job(`${awaitFile('go')}; ${flood(1e8)}; ${untilTrimmed}`);
    const end = runJob(spec);
    await killSupervisor(spec.dir);
    writeFileSync(box.path('go'), '');
    expect(await end).toMatchObject({ kind: 'lost' });
    await expectCapped(spec.dir, 1e8);
  });

  test('binary output that never stops meets the timeout', async () => {
    const spec = box.job('exec cat /dev/urandom >&2', { timeoutMs: 700 });
    expect(await runJob(spec)).toMatchObject({ kind: 'timed_out' });
    expect(statSync(outputFile(spec.dir, 'stderr')).size).toBeLessThanOrEqual(CAP_BYTES);
  });
});

// A small disk of its own takes a mount namespace, which only Linux has, and not for every user.
const canMount = spawnSync('unshare', ['-Urm', 'mount', '-t', 'tmpfs', 'tmpfs', '/tmp']).status === 0;

(canMount ? describe : describe.skip)('a full disk', () => {
  let holder;
  let disk;
  beforeEach(async () => {
    mkdirSync(box.path('disk'));
    holder = spawn('unshare', [
      '-Urm',
      'sh',
      '-c',
      'mount -t tmpfs -o size=128k tmpfs "$0"; echo; cat',
      box.path('disk'),
    ]);
    await once(holder.stdout, 'data');
    disk = `/proc/${holder.pid}/root${box.path('disk')}`;
  });
  afterEach(() => void holder.stdin.end());

  test('a job that fills it still has its end recorded', async () => {
    const spec = box.job('head -c 1000000 /dev/zero; sleep 1.2; exit 5', { dir: `${disk}/job` });
    expect(await runJob(spec)).toMatchObject({ kind: 'exited', code: 5 });
  });

  test('a job is refused with the cause, and starts once there is room', async () => {
    expect(() => writeFileSync(`${disk}/filler`, Buffer.alloc(1e6))).toThrow('ENOSPC');
    const spec = box.job('true', { dir: `${disk}/job` });
    expect(await runJob(spec)).toMatchObject({ kind: 'unstartable', reason: expect.stringContaining('no space left') });
    rmSync(`${disk}/filler`);
    expect(await runJob(spec)).toMatchObject({ code: 0 });
  });
});
