import fc from 'fast-check';
import { isUserError } from '../../src/errors';
import { fixture, FIXTURES, imported } from './support';

const formats = Object.keys(FIXTURES);
const settings = { seed: 6, numRuns: 150 };
const options = fc.record({
  format: fc.constantFrom(undefined, ...formats),
  group: fc.constantFrom(undefined, 'phase' as const),
});

/** Either a graph with nodes that the loader accepts, or a refusal for the user. Anything else is thrown. */
function importsOrRefuses(text: string, chosen) {
  try {
    expect(imported(text, chosen).ids.length).toBeGreaterThan(0);
  } catch (error) {
    if (!isUserError(error)) throw error;
    expect(error).toMatchObject({ kind: 'badInput', message: expect.stringMatching(/^plan(:\d+)?: \S/) });
  }
}

const anyText = fc.string({ unit: 'binary', maxLength: 12 });

test('any mixture of the lines of plans', () => {
  const line = fc.oneof(fc.constantFrom(...formats.flatMap((format) => fixture(format).split('\n'))), anyText);
  const text = fc.array(line, { maxLength: 30, size: 'max' }).map((all) => all.join('\n'));
  fc.assert(fc.property(text, options, importsOrRefuses), settings);
});

test('any plan with pieces replaced', () => {
  const piece = fc.oneof(
    anyText,
    fc.constantFrom('\n', '\n- [ ] ', '```', '`', '|', '**', '{a,', '../', 'T001', '"', '#', '\t'),
  );
  const edits = fc.array(fc.tuple(fc.nat(1500), fc.nat(40), piece), { maxLength: 6 });
  const property = fc.property(fc.constantFrom(...formats), edits, options, (format, all, { group }) => {
    const edit = (text, [at, length, inserted]) =>
      text.slice(0, at % text.length) + inserted + text.slice((at % text.length) + length);
    importsOrRefuses(all.reduce(edit, fixture(format)), { format, group });
  });
  fc.assert(property, settings);
});

test('any values in the fields of a tracker', () => {
  const id = fc.oneof(fc.constantFrom(1, 2, '1', '1.1', 'run', '__proto__', '', ' a', 'null', '<<'), anyText);
  const value = fc.oneof(anyText, fc.constantFrom('../a.md', '/a b.md', 'done'), fc.jsonValue({ maxDepth: 2 }));
  const link = fc.oneof(id, fc.record({ depends_on_id: id, type: fc.constantFrom('blocks', 'parent-child') }));
  const fields = {
    id,
    title: value,
    description: value,
    details: value,
    status: value,
    subtasks: value,
    dependencies: fc.array(link, { maxLength: 3 }),
  };
  const property = fc.property(
    fc.array(fc.record(fields, { requiredKeys: ['id', 'title'] }), { maxLength: 6 }),
    options,
    (tasks, { group }) => {
      importsOrRefuses(JSON.stringify({ tasks }), { format: 'taskmaster', group });
      importsOrRefuses(tasks.map((task) => JSON.stringify(task)).join('\n'), { format: 'beads', group });
    },
  );
  fc.assert(property, settings);
});

test('the listed order holds, with no edge to spare, and every stated edge is kept', () => {
  const task = fc.record({ parallel: fc.boolean(), needs: fc.option(fc.nat()) });
  const property = fc.property(fc.array(task, { minLength: 1, maxLength: 10 }), (tasks) => {
    const id = (place) => `T${100 + place}`;
    const stated = tasks.map(({ needs }, place) => (needs === null || place === 0 ? undefined : id(needs % place)));
    const text = tasks.map(
      ({ parallel }, place) =>
        `- [ ] ${id(place)} ${parallel ? '[P]' : ''} Go ${stated[place] ? `after ${stated[place]}` : ''}`,
    );
    const { node } = imported(text.join('\n'));
    const before = (one) => node[one].dependsOn.flatMap((other) => [other, ...before(other)]);
    for (const place of tasks.keys()) {
      const { dependsOn } = node[id(place)];
      if (stated[place]) expect(dependsOn).toContain(stated[place]);
      expect(dependsOn.filter((other) => other !== stated[place] && dependsOn.flatMap(before).includes(other))).toEqual(
        [],
      );
      const earlier = [...tasks.keys()].filter(
        (other) => other < place && !tasks.slice(other, place + 1).every((one) => one.parallel),
      );
      expect(before(id(place))).toEqual(expect.arrayContaining(earlier.map(id)));
    }
  });
  fc.assert(property, { ...settings, numRuns: 100 });
});
