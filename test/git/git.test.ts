import fc from 'fast-check';
import { readBlob, writeBlob } from '../../src/git/contents';
import { git, runGit } from '../../src/git/git';
import { makeRepo } from '../support/repo';
import { wrapGit } from './support';

const { root } = makeRepo();

test('arguments, variables and input arrive as they are', async () => {
  const hard = fc.constantFrom("'", '"', '\\', '\n', '$(x)', '`x`', '%s', '*', '~', ' ', '-n', '}', 'é', '…', '\u0081');
  const text = fc.string({ unit: fc.oneof(hard, fc.string({ unit: 'grapheme', maxLength: 2 })) });
  const { env } = wrapGit('for last; do :; done; printf %s "$last" "$V"; cat; exit');
  await fc.assert(
    fc.asyncProperty(text, text, fc.uint8Array(), async (word, value, bytes) => {
      const input = Buffer.from(bytes);
      const { output } = await runGit(root, [word], { env, variables: { V: value }, input, encoding: 'latin1' });
      expect(Buffer.from(output, 'latin1')).toEqual(Buffer.concat([Buffer.from(word + value), input]));
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('a large input and a large output are complete', async () => {
  const text = 'x'.repeat(5_000_000);
  expect((await readBlob({ root }, await writeBlob({ root }, text)))?.length).toBe(text.length);
});

test('a git that is killed has no exit code, whatever it printed', async () => {
  const { env } = wrapGit('echo half; kill -9 $$');
  await expect(git(root, ['version'], { env })).rejects.toMatchObject({
    exitCode: null,
    message: 'git version was killed',
  });
});

test('an exit code is an error, unless the caller expects it', async () => {
  const args = ['config', 'no.such'];
  await expect(runGit(root, args)).rejects.toMatchObject({ exitCode: 1 });
  expect(await runGit(root, args, { okCodes: [1] })).toEqual({ code: 1, output: '' });
});
