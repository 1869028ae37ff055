import fc from 'fast-check';
import { commitDocuments, readFirstBlob } from '../../src/git/documents';
import { git, runGit, withGitSignal } from '../../src/git/git';
import { isAlive, until } from '../support/cli';
import { makeRepo, Repo, tempDir } from '../support/repo';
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
  const commit = await commitDocuments({ root }, 'Large', { text });
  expect((await readFirstBlob({ root }, [`${commit}:none`, `${commit}:text`]))?.length).toBe(text.length);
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

describe('a git that hangs, and ignores SIGTERM', () => {
  function hanging() {
    const folder = new Repo(tempDir()).write({ pid: '' });
    const { env } = wrapGit(`trap '' TERM; sleep 600 & echo $! > '${folder.root}/pid'; wait`);
    return { env, helper: () => until(() => Number(folder.read('pid'))) };
  }

  test('times out', async () => {
    await expect(git(root, ['status'], { env: hanging().env, timeoutMs: 50 })).rejects.toThrow(
      'git status did not finish',
    );
  });

  test('is cancelled, with what it has started', async () => {
    const [{ env, helper }, stop] = [hanging(), new AbortController()];
    const running = withGitSignal(stop.signal, () => git(root, ['status'], { env }));
    const pid = await helper();
    stop.abort();
    await expect(running).rejects.toMatchObject({ name: 'AbortError' });
    await until(() => !isAlive(pid));
  });
});
