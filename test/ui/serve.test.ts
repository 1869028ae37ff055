// `execgraph serve` in a real browser: a person takes runs through their gates from the page alone.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Page } from 'playwright-core';
import { writeDocumentFile } from '../../src/os/documents';
import { checks, type Script, Site, type Trial, until } from '../support/cli';
import { makeRepo } from '../support/repo';
import { serve, type Server } from '../support/serve';
import { DESKTOP, expectSound, newPage, PHONE } from './pages';

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b> [link](http://example.com)';
const cart = (total: string) =>
  `// What a cart costs, in cents.\nexport function total(lines) {\n  const sum = ${total};\n  return Math.round(sum);\n}\n`;
const asks = (question: string) => ({ report: { status: 'NEEDS_CONTEXT', question } });
const finds = (severity: string, claim: string, file: string, line: number) => ({
  report: { verdict: severity === 'minor' ? 'APPROVED' : 'NEEDS_CHANGES', findings: [{ severity, claim, file, line }] },
});

let site: Site;
let server: Server;
let page: Page;
let trial: Trial;

beforeAll(async () => {
  site = await Site.open(makeRepo({ 'cart.js': cart('0') }));
  server = await serve(site);
});

const shows = (text: string | RegExp) => page.getByText(text).filter({ visible: true }).first().waitFor();
const card = (name: string) => page.getByRole('region', { name });
const press = (name: string | RegExp, within: Pick<Page, 'getByRole'> = page) =>
  within.getByRole('button', { name, exact: true }).click();
const confirm = (name: string | RegExp) => press(name, page.getByRole('dialog'));
const follow = (name: string, within: Pick<Page, 'getByRole'> = page) =>
  within.getByRole('link', { name, exact: true }).first().click();
const home = () => follow('execgraph');
const said = (text: string) => page.getByRole('status').getByText(text).waitFor();
/** What goes moves the rest of the page, and a click that is under way just then would be lost. */
const gone = (sentence: string) => card(sentence).waitFor({ state: 'detached' });
const runIs = (state: string) => page.locator('h1 + p .state', { hasText: state }).waitFor();
const openNode = (id: string) => page.goto(`${server.origin}/#/runs/${trial.id}/${id}`);

async function review(sentence: string): Promise<void> {
  await home();
  await follow('Review the change', card(sentence));
  await page.locator('.line').first().waitFor();
}

const EVERY_GATE = {
  project: { id: 'shop', outcome: 'A cart becomes an order with the right total.' },
  ...checks('echo "never.txt is missing"; test -f never.txt'),
  execution_policy: { reviews: ['spec'], parallel_execution: 'allowed', max_active_groups: 3, budget: { usd: 5 } },
  nodes: {
    dropped: { require_human_activation: true },
    spare: { require_human_activation: true },
    ask: { title: MARKUP },
    cart: {
      title: 'Add up the cart',
      files: ['cart.js'],
      acceptance: ['An empty cart costs 0.'],
      ...checks('cat cart.js', { manual: 'Try a cart of two mugs.' }),
    },
    stray: {},
    argued: {},
    stuck: {},
    last: { depends_on: ['dropped', 'spare', 'ask', 'cart', 'stray', 'argued', 'stuck'] },
  },
};

const SCRIPT: Script = {
  ask: [asks(`Is tax worked out before or after \`discountFor\`?\n${MARKUP}`), { usual: true }],
  cart: [
    {
      write: { 'cart.js': `${cart('lines.reduce((all, { price }) => all + price, 0)')}// ${MARKUP}\n` },
      sh: `echo '${MARKUP}'`,
      report: { status: 'DONE', summary: 'Added up the lines in `total`.\nIt rounds once, at the end.' },
    },
    { write: { 'cart.js': cart('lines.reduce((all, { price, count }) => all + price * count, 0)') } },
  ],
  'cart:spec': [finds('minor', 'Prices are whole cents, so rounding does nothing.', 'cart.js', 4)],
  stray: [{ write: { 'stray.txt': 'mine\n', 'other.txt': 'not mine\n' } }],
  argued: [
    { usual: true },
    {
      report: {
        status: 'DONE',
        disputes: [{ finding: 'F1', reason: 'It counts from zero.', file: 'argued.txt', line: 1 }],
      },
    },
  ],
  'argued:spec': [finds('blocking', 'It is off by one.', 'argued.txt', 1), { usual: true }],
  'argued:arbitrate': [{ report: { verdict: 'UNSETTLED', reason: 'I read it.' } }],
  stuck: [{ report: { ending: 'no_login', detail: 'The token has expired.' } }, { usual: true }],
  last: [
    { report: { status: 'PLAN_CONFLICT', summary: 'There is no such table.' } },
    { usual: true, report: { status: 'DONE', usage: { usd: 6 } } },
  ],
};

/** As `pr --follow` records a failed job. There is no forge, and a rate limit keeps anything from looking for one. */
function propose(): Promise<void> {
  const proposal = {
    number: 1,
    openedAt: Date.now(),
    items: ['ci'],
    progress: { kind: 'open' },
    kind: 'ci',
    commit: 'c'.repeat(40),
    jobs: [{ name: 'lint', log: 'cart.js:3 is too long' }],
  };
  const follow = {
    mode: 'follow',
    workflowId: `pull-${trial.id}`,
    unattended: false,
    rounds: 0,
    proposals: [proposal],
    decisions: [],
    notes: [],
    changedAt: Date.now(),
    notified: [],
    problem: { reason: 'The forge limits its rate.', since: Date.now(), until: Date.now() + 3_600_000 },
  };
  const pull = { line: trial.id, remote: 'origin', forge: 'gitea', wishes: {}, run: trial.id, follow };
  return writeDocumentFile(join(dirname(dirname(trial.stateDir())), 'pulls', trial.id, 'pull.json'), { pull });
}

describe.each([
  [DESKTOP, 'light'],
  [PHONE, 'dark'],
] as const)('every kind of gate, at %j in %s', (viewport, scheme) => {
  beforeAll(async () => {
    page = await newPage(viewport, scheme);
    await page.goto(server.url);
    await shows('Nothing waits for you.');
    await expectSound(page, 'home-idle');
    trial = await site.plan(EVERY_GATE, SCRIPT).start();
  });
  afterAll(() => page.context().close());

  test('base', async () => {
    await follow('See the work and the logs', card('fail on its base'));
    await page.locator('.log', { hasText: 'never.txt is missing' }).first().waitFor();
    await card('fail on its base')
      .locator('pre', { hasText: /^never\.txt is missing/ })
      .waitFor();
    await expectSound(page, 'base');
    await press(/^Approve/);
    await said('Approved run/1');
  });

  test('what needs a person comes first, questions before activations, and markup stays text', async () => {
    await home();
    for (const sentence of ['ask has', 'cart needs', 'stray has', 'argued has', 'stuck is'])
      await card(sentence).waitFor();
    const order = await page.locator('.gate h3').allInnerTexts();
    expect([order.length, order[0], order.at(-1)]).toEqual([6, 'ask has a question', '2 nodes are ready to start']);
    expect(await page.getByRole('button', { name: /^Approve/ }).count()).toBe(0);
    await expectSound(page, 'home');
    await follow(trial.id);
    await page.getByRole('cell', { name: MARKUP }).waitFor();
    expect(await page.locator('img, b').count()).toBe(0);
    await expectSound(page, 'run');
  });

  test('question, blocked and activation', async () => {
    await card('ask has').getByLabel('Your answer').fill('After it.');
    await page.keyboard.press('Control+Enter');
    await said('Answered ask/1');
    await gone('ask has');
    await press('Retry', card('stuck is'));
    await said('Retrying stuck/1');
    await gone('stuck is');
    await page.getByRole('checkbox', { name: 'spare' }).check();
    await press('Activate 1 chosen');
    await said('Activated spare');
  });

  test('manual: comments on lines, made by keyboard, become a rejection, and the next commit is approved', async () => {
    await review('cart needs');
    await shows('An empty cart costs 0.');
    await page.locator('.line .hljs-keyword', { hasText: 'export' }).waitFor();
    await page.locator('.noted-line', { hasText: 'Math.round' }).getByText('rounding does nothing').waitFor();
    for (const place of ['.line', '.log']) await page.locator(place, { hasText: MARKUP }).waitFor();
    expect(await page.locator('img, b').count()).toBe(0);

    await page.locator('.file summary').focus();
    for (const key of ['Tab', 'ArrowDown', 'ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
    await page.locator('.comment textarea:focus').waitFor();
    await page.keyboard.type('This ignores the count.');
    await page.keyboard.press('Control+Enter');
    await page.locator('.line button:focus').waitFor();
    await press('Comment on line 1');
    await page.getByLabel('Comment on cart.js:1').fill('Never mind.');
    await press('Remove', page.getByRole('listitem').filter({ hasText: 'Never mind.' }));
    await page.locator('.gate textarea:focus').waitFor();
    await page.getByLabel('What must change').fill('Nearly there.');
    await expectSound(page, 'node');
    await press('Reject');
    await said('Rejected cart/1');

    await shows('manual gate cart/2');
    expect(trial.calls('cart')[1].prompt).toMatch(
      /Nearly there\.\s+At cart\.js:3, `const sum = lines.*`:\s+This ignores the count\./,
    );
    await page.locator('.line', { hasText: 'price * count' }).waitFor();
    // Until the second is listed, the first is open, and a click would close it.
    await shows('Round 2, the latest');
    await page.getByText('Round 1').click();
    await page.locator('.round', { hasText: 'Round 1' }).getByText('check: cat cart.js').click();
    await page.locator('.log', { hasText: 'all + price, 0' }).waitFor();
    // The page may still show the same lines as unsaved work, under the hash of their tree.
    const commit = (await trial.status()).gates.find(({ id }) => id === 'cart/2').commit.slice(0, 7);
    await card('The change').locator('p > code', { hasText: commit }).waitFor();
    await press(`Approve ${commit}`);
    await said(`Approved cart/2 for the commit ${commit}`);
  });

  test('scope and dispute', async () => {
    await review('stray has');
    await shows('not mine');
    await press(/^Approve/);
    await said('Approved stray/1');
    await review('argued has');
    await card('argued has').getByText('It counts from zero.').waitFor();
    await expectSound(page, 'dispute');
    await press(/^Approve/);
    await said('Approved argued/1');
  });

  test('a cut, dependency, planning and budget', async () => {
    await home();
    await follow('See its task', card('dropped is ready'));
    await card('dropped is ready').getByText('activation gate').waitFor();
    await press('Cut');
    await expectSound(page, 'confirm');
    await confirm('Cut');
    await said('Cut dropped/1');
    await home();
    await press('Approve', card('last depends'));
    await card('last conflicts').getByLabel('Why it should go on').fill('Make the table.');
    await press('Retry');
    await page.getByLabel('A new cap').fill('lots');
    await press('Approve', card('its budget'));
    await said('"lots" is not a budget');
    await expectSound(page, 'budget');
    await page.getByLabel('A new cap').fill('20');
    await press('Approve', card('its budget'));
    await said('Approved run/2');
  });

  test('final, beside the whole change', async () => {
    await review('did not pass at the end');
    await shows('last.txt');
    await expectSound(page, 'final');
    await press(/^Approve/);
    await runIs('Done');
    await follow(trial.id);
    await shows('7 of 7 done');
    await expectSound(page, 'run-done');
    const { decisions, budget } = await trial.status();
    expect([new Set(decisions.map(({ kind }) => kind)).size, budget]).toEqual([12, { usd: 20 }]);
    expect(trial.calls('ask')[1].prompt).toContain('A person answered: After it.');
    expect(trial.read('cart.js')).toContain('price * count');
  });

  test('proposal', async () => {
    await propose();
    await home();
    await shows('cart.js:3 is too long');
    await expectSound(page, 'proposal');
    // A comment on the whole change is for a follow-up, and no part of the proposal's approval.
    await openNode('run');
    await page.getByRole('button', { name: 'Comment on added line 1' }).first().click();
    await page.locator('.comment textarea').fill('Louder.');
    await page.locator('.card', { hasText: 'Follow up' }).getByRole('listitem').waitFor();
    expect(await card('The pull request').getByRole('listitem').count()).toBe(0);
    await press('Reject');
    await said('Rejected proposal/1');
    expect((await trial.status()).pull_request).toMatchObject({ following: true, proposals: [{ state: 'rejected' }] });
    await trial.cli('cancel');
  });
});

describe('steering, and what can go wrong', () => {
  beforeAll(async () => {
    page = await newPage();
    const working = { usual: true, sh: 'echo Reading the schema.; while :; do sleep 1; done' } as const;
    trial = await site
      .plan(
        { nodes: { a: {}, b: { depends_on: ['a'] } } },
        {
          a: [
            working,
            asks('Which database?'),
            asks('Which port?'),
            { usual: true },
            { write: { 'a.txt': 'again\n' } },
          ],
          'followup-1': [{ waitFor: 'never' }],
        },
      )
      .start();
  });

  test('a link without the token says how to get in, and works once the browser has been let in', async () => {
    await openNode('a');
    await shows('This browser has not been let in');
    await expectSound(page, 'shut-out');
    const other = await page.context().newPage();
    await other.goto(`${server.origin}/#ticket=${JSON.parse((await server.post('/api/ticket')).text).ticket}`);
    await other.getByText('Needs you').waitFor();
    expect(other.url()).toBe(`${server.origin}/#/`);
    await other.close();
    await shows('Do a.');
  });

  test("an agent's latest action, its log and its unsaved work show live; pause, resume and tell", async () => {
    await page.locator('.log', { hasText: 'Reading the schema.' }).waitFor();
    await press('Comment on added line 1');
    await page.locator('.comment textarea:focus').waitFor();
    await page.keyboard.type('Too.');
    await page.keyboard.press('ArrowLeft');
    // The agent adds a line below the comment's, then one above it, and then changes the line itself.
    for (const [text, shown, typed] of [
      ['a\nbelow\n', 'below', ' sh'],
      ['above\na\n', 'above', 'or'],
      ['another\n', 'another', 't'],
    ]) {
      writeFileSync(join(trial.calls('a')[0].cwd, 'a.txt'), text);
      await page.locator('.line', { hasText: shown }).waitFor();
      await page.keyboard.type(typed);
    }
    await shows('Line 1 has changed');
    await expectSound(page, 'node-live');
    await follow(trial.id);
    await page.getByRole('row', { name: /Reading the schema\..*Implementing/ }).waitFor();
    await expectSound(page, 'run-live');
    await press('Pause');
    await runIs('Paused');
    await press('Resume');
    await runIs('Running');
    await follow('a', page.getByRole('table'));
    await shows('Round 1');
    await page.getByLabel('Ask for a change').fill('Use UTC.');
    await press('Tell its agent');
    await shows('Which database?');
    expect(trial.calls('a')[1].prompt).toMatch(/Use UTC\.\s+At a\.txt:1 as of \w+, `a`:\s+Too short\./);
  });

  test('a gate that is answered elsewhere says so, and the next waits to be asked for', async () => {
    await page.getByLabel('Your answer').fill('SQLite, I think');
    await trial.steer('answer', 'a', 'PostgreSQL');
    await page.getByRole('button', { name: 'Show the new gate' }).waitFor();
    expect(await page.getByRole('alert').filter({ hasText: 'elsewhere' }).innerText()).toMatch(
      /a\/1 was answered elsewhere\s+Test .* PostgreSQL[^]*SQLite, I think/,
    );
    expect(await page.getByLabel('Your answer').count()).toBe(0);
    await expectSound(page, 'elsewhere');
    await press('Show the new gate');
    await shows('Which port?');
  });

  test('typed text survives a stopped worker, a lost connection, a restart and a reload', async () => {
    await page.getByLabel('Your answer').fill('Port 54');
    await site.cli('down');
    await shows('No worker is up');
    await server.stop();
    await shows('is lost');
    await page.keyboard.type('32');
    await expectSound(page, 'lost');
    await page.setViewportSize({ ...DESKTOP, height: 400 });
    await page.evaluate('scrollTo(0, 250)');
    await until(async () => {
      const [header, decision] = await Promise.all(['.top', '.decide'].map((one) => page.locator(one).boundingBox()));
      return Math.abs(decision.y - header.height) < 1;
    });
    await page.setViewportSize(DESKTOP);
    const oldAddress = server.url;
    server = await serve(site);
    await shows('The server has restarted');
    await page.goto(server.url);
    await page.getByRole('heading', { name: 'Runs' }).waitFor();
    const other = await page.context().newPage();
    await other.goto(oldAddress);
    await other.getByRole('heading', { name: 'Runs' }).waitFor();
    await other.close();
    await page.reload();
    expect(await page.getByLabel('Your answer').inputValue()).toBe('Port 5432');
    await press('Start the worker');
    await said('The worker is up.');
    await page.getByText('No worker is up').waitFor({ state: 'detached' });
    await press('Answer');
    await said('Answered a/2');
    await gone('a has a question');
  });

  test('redo, a follow-up from a comment, and cancel', async () => {
    await follow(trial.id);
    await runIs('Done');
    await openNode('a');
    await shows('has landed');
    await page.getByLabel('Ask for a change').fill('Say it again.');
    await press('Redo');
    await shows('goes on from');
    await runIs('Done');
    expect(trial.calls('a').at(-1).prompt).toContain('Say it again.');

    await follow('a', page.getByRole('table'));
    await press('Comment on added line 1');
    await page.getByLabel('Comment on a.txt:1').fill('Louder.');
    await shows('Port 5432');
    await expectSound(page, 'node-done');
    await press('Follow up');
    await follow('followup-1', page.getByRole('table'));
    await shows(/At a\.txt:1, again:\s+Louder\./);
    await page.getByRole('heading', { name: 'Address 1 comment on a.txt' }).waitFor();
    expect(await page.getByRole('status').innerText()).toBe('');
    await page.goBack();
    await press('Cancel the run');
    await confirm('Cancel the run');
    await runIs('Cancelled');
  });

  test('an earlier run points to the newest, and asks before it starts one that lacks the later work', async () => {
    const newest = await page.locator('.top [aria-current]').innerText();
    await openNode('a');
    await shows(`The work has gone on in ${newest}`);
    await expectSound(page, 'earlier');
    await page.getByLabel('Ask for a change').fill('Softer.');
    await press('Follow up');
    await page.getByRole('dialog').getByText(`lack what was done in ${newest}`).waitFor();
    await confirm('Go back');
    await follow(`Go to ${newest}`);
    await runIs('Cancelled');
  });
});
