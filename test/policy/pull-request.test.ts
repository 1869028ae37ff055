// The rules of a pull request: what is pushed, what is proposed, what goes ahead, and what is posted.
import { sha256 } from '../../src/os/hash';
import { goalFor } from '../../src/policy/prompts/pull-request';
import { markIn, withSection } from '../../src/policy/pull/description';
import { answeredBy, withReplyMark } from '../../src/policy/pull/marks';
import { afterSignal, nextOf, pauseOf } from '../../src/policy/pull/next';
import { asksIn, isGathering, reviewProposal, whyItWaits, withoutStale } from '../../src/policy/pull/proposals';
import { pushFor } from '../../src/policy/pull/pushing';
import { repliesTo } from '../../src/policy/pull/replies';
import { pullDescription, pullTitle } from '../../src/views/report/pull-request';
import { reportOf } from '../../src/views/report/model';
import { HOSTILE, minute, shop } from '../views/fixtures';

const comment = (id, more = {}): any => ({
  id,
  author: 'ann',
  body: 'Why?',
  thread: id,
  path: 'a',
  line: 1,
  resolved: false,
  ...more,
});
const review = (id, more = {}): any => ({ id, author: 'ann', body: '', verdict: 'commented', comments: [], ...more });
const proposal = (number, more = {}): any => ({
  ...{ number, openedAt: 0, items: [`item-${number}`], progress: { kind: 'open' } },
  ...{ kind: 'ci', commit: 'c'.repeat(40), jobs: [{ name: 'lint' }], ...more },
});
const follow = (proposals, more = {}): any => ({
  unattended: true,
  rounds: 0,
  proposals,
  decisions: [],
  changedAt: 0,
  ...more,
});

test.each([
  ['there is no branch', { remoteTip: undefined }, 'push'],
  ['it has only our commits', {}, 'push'],
  ['it has the tip', { holdsTip: true, foreign: ['x'] }, 'nothing'],
  ['they rewrote what we pushed', { foreign: ['x'], wasPushed: true, extendsPushed: true }, 'nothing'],
  ['both added commits', { foreign: ['x'], extendsPushed: true }, 'land_on_theirs'],
  ['they took commits off', { wasCutBack: true, extendsPushed: true }, 'would_restore'],
  ['they took commits off, and we reworked those', { wasCutBack: true }, 'push'],
  ['they added, and we rewrote', { foreign: ['x'] }, 'would_overwrite'],
  ['we are halfway through rewriting finished work', { isDone: false }, 'would_drop_finished'],
  ['we are halfway through rewriting a draft', { isDone: false, wasDone: false }, 'push'],
  ['we are halfway through adding to finished work', { isDone: false, extendsPushed: true }, 'push'],
])('the push, when %s', (_, standing, kind) => {
  const usual = {
    remoteTip: 'r',
    holdsTip: false,
    foreign: [],
    extendsPushed: false,
    wasPushed: false,
    wasCutBack: false,
  };
  expect(pushFor({ ...usual, ...standing }, { isDone: true, wasDone: true, ...standing }).kind).toBe(kind);
});

describe('the description', () => {
  const mark = { identity: 'abc', tip: 'def', finished: true };
  const written = (body: string, section: string) => withSection(body, section, mark, sha256);
  const first = written('', '## One\n\n- [ ] Try it.\n- Old');

  test('is the same when it is written again, also with CRLF', () => {
    for (const body of [first, first.replaceAll('\n', '\r\n')])
      expect(written(body, '## One\n\n- [ ] Try it.\n- Old')).toBe(first);
    expect(markIn(first)).toEqual(mark);
  });

  test.each([
    ['above', (body) => `Mine.\n\n${body}`],
    ['below', (body) => `${body}\nMine.`],
    ['inside', (body) => body.replace('- Old', '- Old\nMine.')],
    ['in place of one of ours', (body) => body.replace('- Old', 'Mine.')],
    ['and removed the end mark', (body) => body.replace(/<!-- execgraph:end.*/, 'Mine.')],
    ['in place of all', () => 'Mine.'],
  ])('keeps, once, a line that a person wrote %s', (_, edit) => {
    const again = written(written(edit(first), '## Two'), '## Three');
    expect([again.split('Mine.').length, again.includes('## Two'), again.includes('## Three')]).toEqual([
      2,
      false,
      true,
    ]);
  });

  test("keeps a person's lines that are like ours", () => {
    const theirs = '<details>\nMine.\n</details>';
    const body = written('', '## One\n- Two\n- Three\n<details>\n- Four\n</details>').replace(
      '- Two',
      `${theirs}\n- Two`,
    );
    expect(written(body, 'New').endsWith(`-->\n\n${theirs}`)).toBe(true);
  });

  test('keeps a tick, and drops our old lines', () => {
    const again = written(first.replace('[ ]', '[X]'), '- [ ] Try it.\n- [ ] New');
    expect([again.includes('- [x] Try it.\n- [ ] New'), again.includes('Old')]).toEqual([true, false]);
  });

  test('leads with the change, folds the evidence, and quotes agents as text', () => {
    const run = shop();
    run.accounts.get('schema').summary = `${HOSTILE}\n<!-- execgraph:end -->`;
    const body = pullDescription(reportOf([run], minute(12)), [{ commit: 'a'.repeat(40), subject: 'Fixes #1' }]);
    expect(body.match(/^(## .*|<.?details>)$/gm).slice(0, 4)).toEqual([
      '## What changed, and why',
      '## Needs your attention',
      '## Commits',
      '<details>',
    ]);
    expect(body).toMatch(/Unfinished[^]*Migrate staging[^]*aaaaaaaaaa Fixes `#1`[^]*<\/details>$/);
    expect(body).not.toMatch(/[^\\]<(img|!--)|execgraph answer/);
  });

  test.each([
    ['Orders work. More.', ['One', 'Two'], 'Orders work'],
    ['Ask it, e.g. before\nseeding. More.', ['One', 'Two'], 'Ask it, e.g. before seeding'],
    ['Use v1.2 of it', ['One', 'Two'], 'Use v1.2 of it'],
    ['Orders work.', ['One'], 'One'],
    [null, ['One', 'Two'], 'One, and 1 more change'],
    ['word '.repeat(50), ['One', 'Two'], `${'word '.repeat(18)}word…`],
  ])('its title, for the outcome %j and the commits %j', (outcome, subjects, title) => {
    const commits = subjects.map((subject) => ({ commit: '', subject }));
    expect(pullTitle({ outcome, project: 'shop' } as any, commits)).toBe(title);
  });
});

describe('a review', () => {
  const ours = { author: 'us', body: withReplyMark('Done.', ['comment:1']) };

  test.each([
    ['has line comments', [review('r', { comments: [comment('1'), comment('2')] })], [['comment:1', 'comment:2']]],
    ['asks for changes in words', [review('r', { verdict: 'changes_requested', body: 'No.' })], [['review:r']]],
    ['only thanks', [review('r', { body: 'Thanks.' }), review('s', { verdict: 'approved', body: 'Good.' })], []],
    ['is resolved', [review('r', { comments: [comment('1', { resolved: true })] })], []],
    ['is known in part', [review('r', { comments: [comment('known'), comment('2')] })], [['comment:2']]],
    ['is our own reply', [review('r', { author: 'us', comments: [comment('2', ours)] })], []],
    [
      "is the user's own remark",
      [review('r', { author: 'us', comments: [comment('2', { author: 'us' })] })],
      [['comment:2']],
    ],
    ['copies our mark', [review('r', { comments: [comment('2', { body: ours.body })] })], [['comment:2']]],
    [
      'was followed by an approval',
      [review('r', { comments: [comment('1')] }), review('s', { verdict: 'approved' })],
      [],
    ],
  ])('that %s', (_, reviews, items) => {
    expect(asksIn(reviews, 'us', new Set(['comment:known'])).map((ask) => ask.items)).toEqual(items);
  });

  test('that is too long for one follow-up loses no comment', () => {
    const reviews = [
      review('r', { comments: Array.from({ length: 30 }, (_, id) => comment(`${id}`, { body: 'x'.repeat(9000) })) }),
    ];
    const known = new Set<string>();
    for (let ask; ([ask] = asksIn(reviews, 'us', known)) && ask;) {
      const { cause, items } = reviewProposal(ask, true);
      expect(goalFor(cause as any).length).toBeLessThan(45_000);
      for (const item of items) known.add(item);
    }
    expect(known.size).toBe(30);
  });

  test('on a removed line says whose line number that is', () => {
    const cause: any = { kind: 'review', body: '', comments: [comment('1', { isRemoved: true })] };
    expect(goalFor(cause)).toContain(`"a:1" as the request's base has it`);
  });

  test('comes with the end of its hunk, quoted', () => {
    const hunk = `@@ -0,0 +1,502 @@\n${'+early\n'.repeat(500)}+\`\`\`\n+last\n`;
    const ask = { author: 'ann', approves: false, body: '', comments: [comment('1', { hunk })], items: [] };
    expect(goalFor(reviewProposal(ask, true).cause as any)).toMatch(
      /reviewed:\n````\n(\+early\n){6}\+```\n\+last\n````/,
    );
  });

  test('gets one reply in each thread, and one for its own words', () => {
    const comments = [comment('1'), comment('2', { thread: '1' }), comment('3', { path: 'b' })];
    const items = ['review:r', 'comment:1', 'comment:2', 'comment:3'];
    const summary = 'All of it.\n**Comment 1:** First.\n- Comment 2: Second.';
    const replies = repliesTo(proposal(1, { kind: 'review', author: 'ann', comments, items }), {
      kind: 'commit',
      commit: 'abc',
      files: ['a'],
      summary,
    });
    expect(replies.map(({ to, body }) => [to?.id, /> (.*)/.exec(body)[1], body.includes('does not change')])).toEqual([
      ['1', 'First. Second.', false],
      ['3', 'All of it.', true],
      [undefined, 'All of it.', false],
    ]);
    expect(replies.flatMap(({ body }) => answeredBy({ id: '', author: 'us', body }, 'us')).sort()).toEqual(
      items.sort(),
    );
  });
});

test("only a failed job's goal says how to reproduce it, and before the forge's words", () => {
  expect(goalFor(proposal(1))).toMatch(/repository's own CI settings[^]*run no command[^]*The job "lint" failed/);
  expect(goalFor({ kind: 'review', author: 'ann', body: 'Why?', comments: [] } as any)).not.toContain('CI settings');
});

test("a job's name can't end the mark of its reply", () => {
  const items = ['job:c:a --> @all\n---> b'];
  const body = withReplyMark('Done.', items);
  expect([body.split('-->').length, answeredBy({ id: '', author: 'us', body }, 'us')]).toEqual([2, items]);
});

test.each([
  ['a failed job', {}, {}, {}, undefined],
  ['no --unattended', {}, { unattended: false }, {}, ''],
  ["a writer's review", { kind: 'review', standing: 'writer' }, {}, { usd: 1 }, undefined],
  [
    "an outsider's",
    { kind: 'review', standing: 'outsider', author: 'ann' },
    {},
    {},
    expect.stringContaining('no write access'),
  ],
  ['remarks with an approval', { kind: 'review', standing: 'approving' }, {}, {}, expect.stringContaining('approval')],
  ['three rounds', {}, { rounds: 3 }, {}, expect.stringContaining('3 rounds')],
  ['no budget', {}, {}, { usd: 0 }, expect.stringContaining('budget')],
])('why a proposal waits: %s', (_, cause, settings, left, why) => {
  expect(whyItWaits(follow([], settings), proposal(1, cause), left)).toEqual(why);
});

test('replies come first, then a sync, and nothing that waits for a person', () => {
  const started = proposal(1, { progress: { kind: 'started', run: 'r2' } });
  const all = follow([started, proposal(2), proposal(3, { kind: 'conflict' })]);
  expect(nextOf(all, new Set(['r2']), {}, 0)).toEqual({ kind: 'reply', proposal: 1 });
  expect(nextOf(all, new Set(), {}, 0)).toEqual({ kind: 'start', proposal: 3 });
  expect(nextOf({ ...all, unattended: false }, new Set(), {}, 0)).toEqual({ kind: 'wait', ms: 5000 });
});

test('a proposal is withdrawn when its cause goes, but not once it has started', () => {
  const states = ['open', 'approved', 'started', 'rejected'];
  const all = follow(states.map((kind, index) => proposal(index + 1, { progress: { kind } })));
  expect(withoutStale(all, new Set()).proposals.map(({ progress }) => progress.kind)).toEqual([
    'withdrawn',
    'withdrawn',
    'started',
    'rejected',
  ]);
  expect(withoutStale(all, new Set(['item-1', 'item-2']))).toEqual(all);
});

test('polls grow rarer while nothing happens, and wait for a rate limit', () => {
  expect([0, 60_000, 86_400_000].map((now) => pauseOf(follow([]), now))).toEqual([5000, 15_000, 120_000]);
  expect(pauseOf(follow([], { problem: { since: 0, until: 3_600_000 } }), 0)).toBe(3_600_000);
  expect([0, 600_000].map((now) => isGathering([{ state: 'pending' }] as any, 0, now))).toEqual([true, false]);
});

test('a decision takes effect once, and any other signal only leaves a receipt', () => {
  const approval = { id: 's', gate: 'proposal/1', action: 'approve', by: 'ann', text: 'Gently.' };
  const approved = afterSignal(follow([proposal(1)]), approval, 0);
  expect(approved.proposals[0].progress).toEqual({ kind: 'approved', by: 'ann', text: 'Gently.' });
  expect(afterSignal(approved, approval, 1)).toBe(approved);
  for (const signal of [
    null,
    'x',
    [],
    { gate: 'proposal/2', action: 'approve' },
    { gate: 'proposal/1', action: 'retry' },
  ])
    expect(afterSignal(follow([proposal(1)]), signal, 0)).toMatchObject({
      proposals: [{ progress: { kind: 'open' } }],
      decisions: [{ ignored: expect.any(String) }],
    });
});
