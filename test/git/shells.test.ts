import fc from 'fast-check';
import { runInShell } from '../../src/git/shells';

const env = { PATH: process.env.PATH };
const run = (argv: string[], more = {}) => runInShell({ argv, env, variables: {}, input: Buffer.alloc(0), ...more });
const sh = (script: string, more = {}) => run(['sh', '-c', script], more);

test('words, variables and input arrive as they are', async () => {
  const hard = fc.constantFrom("'", '"', '\\', '\n', '$(x)', '`x`', '%s', '*', '~', ' ', '-n', '}', 'é', '…', '\u0081');
  const text = fc.string({ unit: fc.oneof(hard, fc.string({ unit: 'grapheme', maxLength: 2 })) });
  await fc.assert(
    fc.asyncProperty(text, text, fc.uint8Array(), async (word, value, bytes) => {
      const input = Buffer.from(bytes);
      expect(
        await run(['sh', '-c', 'printf %s "$1"; cat; printf %s "$V" >&2', 'sh', word], {
          variables: { V: value },
          input,
        }),
      ).toEqual({ code: 0, stdout: Buffer.concat([Buffer.from(word), input]), stderr: value });
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('one shell serves one command after another, and keeps nothing of them', async () => {
  const first = await sh('echo $PPID; exit 128', { variables: { V: 'x' } });
  expect(first!.code).toBe(128);
  expect(await sh('echo $PPID$V; cat')).toEqual({ code: 0, stdout: first!.stdout, stderr: '' });
  expect(String((await sh('echo $V', { env: { ...env, V: 'other' } }))!.stdout)).toBe('other\n');
});

test('a large output comes whole', async () => {
  expect((await sh('head -c 5000000 /dev/zero'))!.stdout.length).toBe(5_000_000);
});

test.each(['$$', '$PPID'])('a command counts as killed after kill -9 %s, and the next one runs', async (victim) => {
  expect((await sh(`echo half; kill -9 ${victim}`))!.code).toBeNull();
  expect(String((await sh('echo whole'))!.stdout)).toBe('whole\n');
});

test('what a shell cannot start is left to the caller', async () => {
  const refused = [run(['no-such-program']), run(['echo', 'a\0b']), run(['cat'], { input: Buffer.alloc(100_000) })];
  expect(await Promise.all(refused)).toEqual([undefined, undefined, undefined]);
});

test('a command ends even if something that it left behind goes on writing', async () => {
  const noisy = await sh('yes & sleep 0.01; exit 3', { env: { ...env, OWN_SHELL: '1' } });
  expect(noisy!.code).toBe(3);
});
