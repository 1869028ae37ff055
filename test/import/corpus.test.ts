// Real plans from public projects. They are other people's work, so they are kept beside the project, not in it.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { analyse } from '../../src/graph/analysis';
import { compile, imported } from './support';

const corpus = join(__dirname, '../../../shared/corpus');
const read = (file: string) => readFileSync(join(corpus, file), 'utf8');
const isPresent = existsSync(corpus);
const entries = isPresent ? JSON.parse(read('index.json')) : [];

(isPresent ? describe : describe.skip)('the corpus', () => {
  for (const { file, expect: counts } of entries.filter((entry) => entry.expect)) {
    test(`${file} imports with its counts, and can be planned`, () => {
      const { format, graph } = imported(read(file));
      expect(format.name).toBe(file.split('/')[0]);
      expect({
        nodes: graph.nodes.length,
        done: graph.nodes.filter((node) => node.state === 'done').length,
        edges: graph.nodes.flatMap((node) => node.dependsOn).length,
      }).toMatchObject(counts);
      for (const one of [graph, imported(read(file), { group: 'phase' }).graph]) {
        expect(analyse(one, {}).strategy).toMatch(/SEQUENTIAL|PARALLEL|HYBRID/);
      }
    });
  }

  test('its blank templates are refused', () => {
    for (const { file } of entries.filter((entry) => !entry.expect)) {
      expect(() => compile(read(file))).toThrow(/No tasks were found|an execution graph already/);
    }
  });
});
