// A history that is recorded again proves nothing about the runs of the build that first made it.
import { commitOf, git, RELEASES } from './releases';

test.each(RELEASES)('the histories recorded by %s are unchanged, byte for byte', (release) => {
  const commit = commitOf(release);
  const files = git('ls-tree', '--name-only', commit, 'test/histories/')
    .split('\n')
    .filter((file) => file.endsWith('.json.gz'));
  expect(files).not.toEqual([]);
  expect(files.map((file) => [file, git('hash-object', '--no-filters', file)])).toEqual(
    files.map((file) => [file, git('rev-parse', `${commit}:${file}`)]),
  );
});
