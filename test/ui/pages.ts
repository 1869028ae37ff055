// Chromium for the tests of execgraph's own pages, and what must hold of every view.
import { join } from 'node:path';
import axe from 'axe-core';
import { type Browser, chromium, type Page } from 'playwright-core';
import { findProgram } from '../../src/os/programs';

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 390, height: 800 };

let browser: Browser;
/** Scripts' errors, and what a page's policy has blocked. */
const faults: string[] = [];

beforeAll(async () => {
  const names = process.env.CHROMIUM ? [process.env.CHROMIUM] : ['chromium', 'chromium-browser', 'google-chrome'];
  const executablePath = names.map((name) => findProgram(name, '.', process.env.PATH)).find(Boolean);
  if (!executablePath) throw new Error('This test needs Chromium. Put it on PATH, or set CHROMIUM to its program.');
  browser = await chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
});
afterEach(() => expect(faults.splice(0)).toEqual([]));
afterAll(() => browser?.close());

/** A browser that has never been let in. */
export async function newPage(viewport = DESKTOP, colorScheme: 'light' | 'dark' = 'light'): Promise<Page> {
  const context = await browser.newContext({ viewport, colorScheme, hasTouch: viewport === PHONE });
  context.setDefaultTimeout(60_000);
  context.on('weberror', (error) => faults.push(String(error.error().stack)));
  context.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  return context.newPage();
}

async function photograph(page: Page, name: string, folder: string): Promise<void> {
  const [viewport, isDark] = [
    page.viewportSize(),
    await page.evaluate('matchMedia("(prefers-color-scheme: dark)").matches'),
  ];
  for (const size of [DESKTOP, PHONE]) {
    await page.setViewportSize(size);
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(folder, `${name}-${size.width}-${colorScheme}.png`), fullPage: true });
    }
  }
  await page.setViewportSize(viewport);
  await page.emulateMedia({ colorScheme: isDark ? 'dark' : 'light' });
}

/** Nothing is past the edge, and the accessibility checker finds nothing serious. `SCREENSHOTS` names a folder for pictures. */
export async function expectSound(page: Page, name: string): Promise<void> {
  if (process.env.SCREENSHOTS) await photograph(page, name, process.env.SCREENSHOTS);
  expect([name, await page.evaluate('document.documentElement.scrollWidth - innerWidth')]).toEqual([name, 0]);
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect(serious.map(({ id, nodes }) => `${name}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
}
