import { analyse } from '../../src/graph/analysis';
import { unitsOf } from '../../src/graph/units';
import { compile, fixture, FIXTURES, imported, lines, noted } from './support';

const tasks = (...texts: string[]) => lines(...texts.map((text) => (text.startsWith('#') ? text : `- [ ] ${text}`)));

describe('edges', () => {
  test('a stated edge beats the listed order', () => {
    const { needs, notes } = imported(tasks('T001 A (depends on T003)', 'T002 B', 'T003 C', 'T004 D'));
    expect(needs).toEqual({ T001: 'T003', T002: 'T001', T004: 'T002' });
    expect(notes).toEqual(noted(/^3: A stated dependency puts T003 before T001, T002/));
  });

  test('a stated edge is kept even where the order implies it', () => {
    expect(imported(tasks('T001 A', 'T002 B', 'T003 C (depends on T001)')).needs.T003).toBe('T001 T002');
  });

  test('of stated edges in a cycle, the one that points forward is left out', () => {
    const { needs, notes } = imported(tasks('T001 A (depends on T002)', 'T002 B (depends on T001)'));
    expect(needs).toEqual({ T002: 'T001' });
    expect(notes).toEqual(noted(/^1: T001 depends on T002, which makes a cycle/));
  });

  test('the listed order passes over a cut task', () => {
    expect(imported('- [ ] T001 A\n- [~] T002 B\n- [ ] T003 C').needs).toEqual({ T003: 'T001' });
  });
});

describe('ids', () => {
  test('a repeated one is renamed', () => {
    const { ids, notes } = imported(tasks('T001 A', 'T001 B'));
    expect(ids).toEqual(['T001', 'T001-2']);
    expect(notes).toEqual(noted(/^2: The id T001 is taken/));
  });

  test('so is the reserved one, with the edges to it', () => {
    const plan = {
      tasks: [
        { id: 'run', title: 'A' },
        { id: 'b', title: 'B', dependencies: ['run'] },
      ],
    };
    expect(imported(JSON.stringify(plan)).needs).toEqual({ b: 'run-2' });
  });
});

describe('tests that come first', () => {
  const units = (text, options?) =>
    unitsOf(imported(text, options).graph).map(({ members }) => members.map(({ id }) => id).join('+'));

  test('land with the code that they are named after', () => {
    const text = tasks('T001 Test it in tests/test_cart.py', 'T002 Write src/cart.py', 'T003 Write README.md');
    expect(units(text)).toEqual(['T001+T002', 'T003']);
  });

  test('land with all the code of their phase when it is not known which they need', () => {
    const text = tasks(
      '## Phase 1',
      'T001 Contract test for POST /carts',
      'T002 [P] Add a.py',
      'T003 [P] Add b.py',
      '## Phase 2',
      'T004 Ship',
    );
    expect(units(text)).toEqual(['T001+T002+T003', 'T004']);
  });

  test('may be a phase of their own', () => {
    const text = tasks(
      '## Phase 3.2: Tests First (TDD)',
      'T001 POST /carts',
      '## Phase 3.3: Core',
      'T002 Carts',
      '## Phase 3.4',
      'T003 Ship',
    );
    expect(units(text)).toEqual(['T001+T002', 'T003']);
    expect(units(text, { group: 'phase' })).toEqual(['phase-3.2+phase-3.3', 'phase-3.4']);
  });

  test('are told by their title where a format has no order', () => {
    const plan = {
      tasks: [
        { id: 1, title: 'Write failing tests for carts' },
        { id: 2, title: 'Add carts', dependencies: [1] },
      ],
    };
    expect(units(JSON.stringify(plan))).toEqual(['1+2']);
  });

  test('may close a phase, if they say that they fail', () => {
    const text = tasks(
      '## Phase 1',
      'T001 Set up',
      'T002 Write a failing test of carts',
      '## Phase 2',
      'T003 Add carts',
    );
    expect(units(text)).toEqual(['T001', 'T002+T003']);
  });

  test('a test that follows its code lands alone', () => {
    const text = tasks('T001 Write src/cart.py', 'T002 Write tests in tests/test_cart.py', 'T003 Write src/pay.py');
    expect(units(text)).toEqual(['T001', 'T002', 'T003']);
  });
});

describe('--group phase', () => {
  test('makes a node of each phase, with its tasks as acceptance', () => {
    const { needs, node } = imported(fixture('spec-kit'), { group: 'phase' });
    expect(needs).toEqual({ 'phase-2': 'phase-1', 'phase-3': 'phase-2' });
    expect(node['phase-3']).toMatchObject({
      acceptance: ['T006: Document sum in `docs/sum.md`', 'T007: Start CHANGELOG.md'],
      files: ['docs/sum.md', 'CHANGELOG.md'],
    });
    expect(node['phase-1'].files).toEqual([]);
  });

  test('makes a node of each parent', () => {
    const kiro = imported(fixture('kiro'), { group: 'phase' });
    expect(kiro.needs).toEqual({ 2: '1', 3: '2' });
    expect(kiro.graph.project.context).toContain('done already: 2.1');
    expect(imported(fixture('beads'), { group: 'phase' }).needs).toEqual({
      'bike-2': 'bike-1',
      'bike-3': 'bike-1 bike-2',
    });
  });

  test('is suggested for many small tasks', () => {
    const text = tasks('## Phase 1', ...Array.from({ length: 77 }, (_, n) => `T${100 + n} Do it`));
    expect(imported(text).advice).toEqual(
      noted(/^77 tasks cost at least 232 agent calls. --group phase makes 1 node of them, for 4/, /one at a time/),
    );
  });

  test('is suggested with the numbers of calls that plan gives, where tasks are tied too', () => {
    const pair = (n: number) => [
      `T${100 + 2 * n} Write a failing test in tests/test_part${n}.py`,
      `T${101 + 2 * n} Implement src/part${n}.py`,
    ];
    const text = tasks(...Array.from({ length: 12 }, (_, n) => [`## Phase ${n + 1}`, ...pair(n)]).flat());
    const [apart, grouped] = [imported(text), imported(text, { group: 'phase' })];
    expect(analyse(apart.graph).tied).not.toEqual([]);
    const [calls, fewer] = [apart, grouped].map(({ graph }) => analyse(graph).agent_calls);
    expect(apart.advice[0]).toBe(
      `24 tasks cost at least ${calls} agent calls. --group phase makes 12 nodes of them, for ${fewer}.`,
    );
  });
});

describe('--only', () => {
  test('takes tasks and phases, and keeps their order', () => {
    expect(imported(fixture('spec-kit'), { only: ['t001', 'phase-3'] }).needs).toEqual({ T006: 'T001', T007: 'T001' });
  });

  test('keeps the order that held through a task that is left out', () => {
    const plan = { tasks: [1, 2, 3].map((id) => ({ id, title: 'A', dependencies: id > 1 ? [id - 1] : [] })) };
    expect(imported(JSON.stringify(plan), { only: ['1', '3'] }).needs).toEqual({ 3: '1' });
  });

  test('refuses an unknown id', () => {
    expect(() => imported(fixture('kiro'), { only: ['9'] })).toThrow('--only names 9, but the ids are 1, 2.1');
  });
});

describe.each(Object.keys(FIXTURES))('%s', (format) => {
  const text = fixture(format);

  test.each([
    ['a BOM and CRLF', `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['decomposed accents', text.normalize('NFD')],
    ['spaces at the ends of lines', text.replaceAll('\n', ' \n')],
    ['capital ticks and starred bullets', text.replaceAll('[x]', '[X]').replace(/^- \[/gm, '* [')],
  ])('reads the same with %s', (name, variant) => {
    const [clean, read] = [text, variant].map((one) => compile(one).graph.replace(/^( *)\* /gm, '$1- '));
    expect(read).toBe(clean);
  });

  test.each([undefined, 'phase' as const])(
    'progress and moved lines change no node but for its state (group: %s)',
    (group) => {
      const substance = (plan) => imported(plan, { group }).graph.nodes.map(({ state, source, ...rest }) => rest);
      const later = text.replaceAll('[ ]', '[x]').replaceAll('"pending"', '"done"').replaceAll('"open"', '"closed"');
      expect(substance(`\n\n${later}`)).toEqual(substance(text));
    },
  );
});

describe('checks', () => {
  test('with none known, the graph and the advice say what to add', () => {
    const { graph, advice } = compile(fixture('kiro'));
    expect(graph).toMatch(/# verification:\n# {3}required_checks:/);
    expect(advice).toEqual(noted(/one at a time/, /^No check is known for 2.2, 2.3, 3.*--check/));
  });

  test('proposals for a new project outlast the tick of the task that creates it', () => {
    const checks = (text) => imported(text, { check: [] }).graph.checks;
    expect(checks(fixture('spec-kit').replace('[ ] T001', '[x] T001'))).toEqual(checks(fixture('spec-kit')));
  });

  test('given ones may fail before the manifest exists, and the advice says so', () => {
    expect(compile(fixture('spec-kit'), { check: ['npm test'] }).advice).toEqual(
      noted(/one at a time/, /--allow-red-base/),
    );
  });
});

test.each([
  ['Some prose.', {}, /not a plan in a known format[^]*spec-kit[^]*list/],
  [' \n', {}, /The file is empty/],
  ['```json\n{"tasks": []}\n```', {}, /starts with a code fence/],
  ['// Mine\n{"tasks": []}', {}, /text before its first brace/],
  ['- [ ] T001', {}, /No tasks were found/],
  ['nodes:\n  a: {}', {}, /an execution graph already/],
  ['{"tasks": []}', {}, /No tasks were found. It was read as Task Master/],
  ['# Tasks: Shop\n## Phase 1\n- [P] means parallel', {}, /No tasks were found. It was read as Spec Kit/],
  ['- A problem', { format: 'kiro' }, /No tasks were found. It was read as Kiro, which has numbered/],
  ['- A problem', { epic: ['a'] }, /--epic is for beads/],
  ['- A\n-\0 B', {}, /^plan:2: This has a NUL/],
  ['- A problem\n'.repeat(2001), {}, /2001 tasks, and the limit is 2,000/],
])('refusal %#', (text, options, message) => expect(() => compile(text, options)).toThrow(message));
