import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { readPlanDocuments } from '../../src/api/plan-documents';
import { graphOf } from '../policy/support';
import { makeRepo } from '../support/repo';

test('a named document is stored if it has uncommitted edits, and not if the base is only newer', async () => {
  const repo = makeRepo({ '.gitattributes': 'crlf.md text\n', 'edited.md': 'Old.\n', 'same.md': 'Same.\n' });
  const commit = (files: Record<string, string>) => {
    repo.write(files).git('add', '-A');
    repo.git('commit', '-m', 'Change');
    return repo.git('rev-parse', 'HEAD');
  };
  symlinkSync('same.md', join(repo.root, 'link.md'));
  const head = commit({ 'crlf.md': 'One.\n', 'landed.md': 'Before.\n' });
  const base = commit({ 'landed.md': 'After.\n' });
  repo.git('reset', '--hard', head);
  repo.write({ 'edited.md': 'New.\n', 'crlf.md': 'One.\r\n', 'new.md': 'Untracked.\n' });

  const graph = graphOf({ nodes: { a: { goal_condition: 'See edited.md same.md link.md crlf.md landed.md new.md' } } });
  const tell = jest.fn();
  const documents = await readPlanDocuments(graph, { root: repo.root, base }, tell);
  expect(documents.map(({ path, text }) => [path, text])).toEqual([
    ['edited.md', 'New.\n'],
    ['new.md', 'Untracked.\n'],
  ]);
  expect(tell.mock.calls).toEqual([[expect.stringMatching(/^Not committed.*edited.md.*new.md/)]]);
});
