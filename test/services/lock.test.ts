import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { documentText } from '../../src/os/documents';
import { holderOf, tryLock } from '../../src/os/file-lock';
import { thisProcess } from '../../src/os/processes';

const scratch = mkdtempSync(join(tmpdir(), 'execgraph-lock-'));
afterAll(() => rmSync(scratch, { recursive: true }));

test('a lock is held until it is released', () => {
  const dir = join(scratch, 'plain');
  const release = tryLock(dir);
  expect(holderOf(dir)).toEqual(thisProcess());
  expect(tryLock(dir)).toBeUndefined();
  release();
  expect(holderOf(dir)).toBeUndefined();
  expect(tryLock(dir)).toBeDefined();
});

test('a live pid from before a reboot holds nothing', () => {
  const dir = mkdtempSync(join(scratch, 'reboot'));
  writeFileSync(join(dir, '7'), documentText({ holder: { ...thisProcess(), boot: 'earlier' } }));
  expect(tryLock(dir)).toBeDefined();
});

test('processes that fight over a lock, and die holding it, never hold it together', async () => {
  const program = join(scratch, 'contender.js');
  const contents = `
    const fs = require('node:fs');
    const { withLock } = require('../../src/os/file-lock');
    (async () => {
      for (let turn = 1; ; turn++) await withLock('contested', async () => {
        const count = Number(fs.readFileSync('count'));
        await new Promise((resolve) => setTimeout(resolve, 1));
        fs.writeFileSync('count', String(count + 1));
        if (turn === 25) process.kill(process.pid, 'SIGKILL');
      });
    })();`;
  buildSync({ stdin: { contents, resolveDir: __dirname }, outfile: program, bundle: true, platform: 'node' });
  writeFileSync(join(scratch, 'count'), '0');

  await Promise.all([1, 2, 3, 4].map(() => new Promise((end) => execFile('node', [program], { cwd: scratch }, end))));
  expect(readFileSync(join(scratch, 'count'), 'utf8')).toBe('100');
  expect(readdirSync(join(scratch, 'contested'))).toHaveLength(1);
});
