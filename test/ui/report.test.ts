// `report --html` as a browser draws it.
import type { Page } from 'playwright-core';
import { htmlReport } from '../../src/views/report/html';
import { reportOf } from '../../src/views/report/model';
import { account, at, call, minute, node, plan, receipt, shop, spans, status } from '../views/fixtures';
import { DESKTOP, expectSound, newPage, PHONE } from './pages';

async function opened(run, viewport = DESKTOP, now = minute(12)): Promise<Page> {
  const page = await newPage(viewport, viewport === PHONE ? 'dark' : 'light');
  await page.setContent(htmlReport(reportOf([run], now)));
  return page;
}

const boxesOf = (page: Page, selector: string) =>
  page
    .locator(selector)
    .filter({ visible: true })
    .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()));

/** One node, 44 that depend on it, and 15 that each depend on three of those. */
function sixty() {
  const id = (count: number) => `migrate-the-billing-service-step-${count}`;
  const needs = (count: number) =>
    count === 0 ? [] : count < 45 ? [0] : [0, 1, 2].map((more) => Math.min(3 * (count - 45) + 1 + more, 44));
  const counts = [...Array(60).keys()];
  return {
    plan: plan(
      Object.fromEntries(counts.map((count) => [id(count), { depends_on: [...new Set(needs(count))].map(id) }])),
    ),
    status: status({
      state: 'done',
      ended_at: at(60),
      nodes: counts.map((count) =>
        node(id(count), 'done', { commit: 'c'.repeat(40), spans: spans([count, count + 1]) }),
      ),
    }),
    accounts: new Map(
      counts.map((count) => [
        id(count),
        account({ summary: `Did step ${count}.`, calls: [call('implement', count, count + 0.8)] }),
      ]),
    ),
  };
}

test('390 px wide, no word of a table is broken, and the pictures are whole and legible', async () => {
  const page = await opened(shop(), PHONE);
  await expectSound(page, 'report');
  const broken = await page.locator('table').evaluateAll((tables) =>
    tables.flatMap((table) => {
      const [texts, words] = [document.createTreeWalker(table, NodeFilter.SHOW_TEXT), []];
      while (texts.nextNode())
        for (const { 0: word, index } of texts.currentNode.textContent.matchAll(/\w+/g)) {
          const range = new Range();
          range.setStart(texts.currentNode, index);
          range.setEnd(texts.currentNode, index + word.length);
          if (range.getClientRects().length > 1) words.push(word);
        }
      return words;
    }),
  );
  expect(broken).toEqual([]);
  const [nodes, bars] = [await boxesOf(page, '.node rect'), await boxesOf(page, '.lane rect')];
  expect([nodes.length, bars.length > 10]).toEqual([7, true]);
  expect([...nodes, ...bars].filter(({ left, right }) => left < 0 || right > PHONE.width)).toEqual([]);
  expect(nodes[0].height).toBeGreaterThan(26);
});

test.each([DESKTOP, PHONE])(
  '60 nodes at $width px: a whole graph of distinct labels, each a way to its node',
  async (viewport) => {
    const page = await opened(sixty(), viewport);
    await expectSound(page, 'report-60');
    const nodes = page.locator('.node').filter({ visible: true });
    const boxes = await boxesOf(page, '.node rect');
    expect(boxes.filter(({ left, right, height }) => left >= 0 && right <= viewport.width && height > 20)).toHaveLength(
      60,
    );
    expect(new Set(await nodes.locator('text:not(.mark)').allTextContents()).size).toBe(60);
    expect(await page.evaluate('document.body.scrollHeight')).toBeLessThan(viewport === PHONE ? 3500 : 2500);

    expect(await page.getByText('Did step 37.').isVisible()).toBe(false);
    await nodes.nth(37).click();
    await page.getByText('Did step 37.').waitFor();
  },
);

test('an open run says when it was written and what is under way, and a night at a gate hides no work', async () => {
  const run = shop();
  run.status.nodes[4].spans = spans([4, 6], [600]);
  run.status.decisions.push(receipt('answer', { gate: 'emails/1', kind: 'question', at: at(600) }));
  const page = await opened(run, DESKTOP, minute(603));
  await expectSound(page, 'report');
  const text = await page.locator('main').innerText();
  expect(text).toMatch(/Written on 2026-01-02 06:03 UTC[^]*Shortened: 9h49m[^]*emails.*Implementing/);
  const notes = await page.locator('.lane .implement, .lane .gate').allTextContents();
  expect(notes).toEqual(expect.arrayContaining(['Implementing: 3m00s', 'At a question gate: 9h54m']));
  expect(Math.min(...(await boxesOf(page, '.lane .implement')).map(({ width }) => width))).toBeGreaterThan(50);
});

test('a summary keeps its lines and its code', async () => {
  const run = shop();
  run.accounts.get('schema').summary =
    'Added `orders`.\n- One <b>row</b> each\n```sql\nselect *\n  from orders\n```\nThat is all.';
  const summary = (await opened(run)).locator('.prose', { hasText: 'Added' });
  expect(await summary.locator('> *').allInnerTexts()).toEqual([
    'Added orders.\n- One <b>row</b> each',
    'select *\n  from orders',
    'That is all.',
  ]);
  expect(await summary.locator('code').allInnerTexts()).toEqual(['orders']);
});
