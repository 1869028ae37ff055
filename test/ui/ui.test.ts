// Temporal's own UI in a real browser: a person follows a run and answers its gate with no CLI.
import { type Browser, chromium, type Page } from 'playwright-core';
import { findProgram } from '../../src/os/programs';
import { checks, Site, type Trial, until } from '../support/cli';

const MARKUP = '<img src=x> **bold** [link](http://example.com) `code` --flag $x$ \x1b[31m';
const SHOWN = MARKUP.replace('\x1b', '\\x1b');
const CHECK = 'grep -q mended my_api.txt && echo "<b>*</b>"';

let browser: Browser;
let page: Page;
let trial: Trial;
let run: { ui: string; workflow_id: string };

function chromiumProgram(): string {
  const names = process.env.CHROMIUM ? [process.env.CHROMIUM] : ['chromium', 'chromium-browser', 'google-chrome'];
  const found = names.map((name) => findProgram(name, '.', process.env.PATH)).find(Boolean);
  if (!found) throw new Error('This test needs Chromium. Put it on PATH, or set CHROMIUM to its program.');
  return found;
}

beforeAll(async () => {
  const loopbackOnly = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';
  browser = await chromium.launch({ executablePath: chromiumProgram(), args: ['--disable-gpu', loopbackOnly] });
  page = await browser.newPage({ viewport: { width: 1280, height: 900 }, reducedMotion: 'reduce' });
  page.setDefaultTimeout(45_000);
  trial = (await Site.open()).plan(
    {
      project: { id: 'shop', outcome: MARKUP },
      nodes: { my_api: { title: '<i>API</i>', ...checks(CHECK) } },
    },
    {
      my_api: [
        { report: { status: 'NEEDS_CONTEXT', question: `Which database?\n\`\`\`\n${MARKUP}` } },
        { usual: true },
        { write: { 'my_api.txt': 'mended' } },
      ],
    },
  );
  run = (await trial.run()).json;
});

afterAll(() => browser?.close());

const tab = (name: string) => page.getByRole('tab', { name }).click();
const shows = (text: string) => page.getByText(text).filter({ visible: true }).first().waitFor();
const squeezed = (text: string) => text.replace(/\s+/g, '');

/** The pane of User Metadata with this text, refreshed until there is one. It is read in one go: a refresh replaces it. */
const pane = (text: string) =>
  until(async () => {
    for (const frame of page.mainFrame().childFrames()) {
      const [seen] = await frame
        .locator('main')
        .evaluateAll((mains: any[]) =>
          mains.map((main) => ({ text: main.innerText, markup: main.querySelectorAll('img, a, i').length })),
        )
        .catch(() => []);
      if (seen?.text.includes(text)) return seen;
    }
    await page.keyboard.press('r');
  });

/** Each step waits for its effect, since the dialog fills in, fades and moves by itself. Returns the signals offered. */
async function send(signal: string, data: string): Promise<string[]> {
  // A dialog that has been used before keeps some of its state.
  await page.reload();
  // The names of the signals come with the current details, from a query.
  await pane('Waiting for a person');
  await page.getByRole('button', { name: 'More Actions' }).click();
  await page.getByRole('menuitem', { name: 'Send a Signal' }).click();
  const dialog = page.getByRole('dialog', { name: 'Send a Signal' });

  await dialog.getByTestId('signal-select-button').click();
  const options = dialog.locator('#signal-select-select li');
  const option = options.filter({ hasText: signal });
  await option.waitFor();
  const offered = await options.allTextContents();
  await option.click();
  await option.waitFor({ state: 'hidden' });
  await until(async () => (await dialog.locator('input#signal-select').inputValue()).trim() === signal);

  const editor = dialog.locator('.cm-content');
  await editor.fill(data);
  // Once it is left, the editor spreads the JSON over several lines, which moves the button.
  await editor.blur();
  await editor.locator('.cm-line').nth(1).waitFor();
  expect(JSON.parse(await editor.innerText())).toEqual(JSON.parse(data));

  const [response] = await Promise.all([
    page.waitForResponse((answer) => new URL(answer.url()).pathname.endsWith(`/signal/${signal}`)),
    dialog.getByRole('button', { name: 'Submit' }).click(),
  ]);
  if (!response.ok()) throw new Error(`The signal was refused: ${await response.text()}`);
  await dialog.waitFor({ state: 'hidden' });
  return offered.map((name) => name.trim());
}

test('the list of workflows finds the run that waits for a person', async () => {
  const query = 'ExecgraphWaiting=true AND ExecutionStatus="Running" AND ExecgraphProject="shop"';
  // The server's index lags behind the run, and the list does not reload by itself.
  await until(async () => (await trial.site.temporal('workflow', 'list', '-q', query)).stdout.includes(trial.id));
  await page.goto(`${run.ui.replace(/\/[^/]+$/, '')}?query=${encodeURIComponent(query)}`);
  await page.getByRole('link', { name: run.workflow_id, exact: true }).click();
  await page.waitForURL(/timeline/);
  expect(page.url().startsWith(run.ui)).toBe(true);
  await shows('Phase 1 of 1: my_api');
});

test("the run's address points to the open gate on its first screen", async () => {
  await page.goto(run.ui);
  const pointer = page.getByText('Needs a person (question gate my_api/1): open the User Metadata tab');
  // The timeline replaces its labels as it is redrawn, and a replaced one is at 0.
  const bottom = await until(() => pointer.evaluateAll((labels: any[]) => labels[0]?.getBoundingClientRect().bottom));
  expect(bottom).toBeLessThan(page.viewportSize().height);
});

test('the summary, the strategy and the question show markup and control sequences as text', async () => {
  await tab('User Metadata');
  for (const text of [`${trial.id}:`, 'Strategy: SEQUENTIAL', 'Waiting for a person']) {
    const seen = await pane(text);
    expect(squeezed(seen.text)).toContain(squeezed(SHOWN));
    expect(seen.markup).toBe(0);
  }
});

test("only people's signals are offered, and one that had no effect says why", async () => {
  const offered = await send('decide', '{"gate": "my_api/7", "action": "cut"}');
  expect(offered.filter((name) => !name.startsWith('Custom'))).toEqual([
    'activate',
    'decide',
    'pause',
    'resume',
    'replan',
    'followup',
    'tell',
    'attach',
    'detach',
  ]);
  expect((await pane('The last signal had no effect')).text).toContain('my_api/7');
});

test('the JSON that the gate shows is refused with its placeholder, and answers it with a text', async () => {
  const details = (await pane('Waiting for a person')).text;
  expect(details).toContain('switch to Timeline first');
  const answer = details.split('\n').find((line) => line.includes('"action":"answer"'));
  await send('decide', answer);
  await pane('placeholder');
  await send('decide', answer.replace('…', 'Use SQLite.'));
  expect((await pane('Done.')).text).toMatch(/1 +my_api +done +1 +[0-9a-f]{8}/);
  expect(trial.calls()[1].prompt).toContain('Use SQLite.');
  expect([(await trial.watch()).code, trial.landed()]).toEqual([0, ['my_api']]);
  await shows('Completed');
});

test('the run leads to its phase, and the phase to its node, whose history says why it was called', async () => {
  const child = (name: string) => ({ name: `${run.workflow_id}/${name}`, exact: true });
  await tab('Relationships');
  await page.getByRole('link', child('phase/1')).waitFor();
  // A row opens to show its children.
  await page.getByText('phase', { exact: true }).click();
  await page.getByRole('link', child('node/my_api')).waitFor();
  await page.getByRole('link', child('node/my_api/2')).click();
  await page.getByRole('heading', { name: child('node/my_api/2').name }).waitFor();
  await shows('Completed');
  await tab('Timeline');
  await shows("go on with a person's answer");
  await shows(`fix: ${CHECK}`);
  expect(page.url().startsWith((await trial.cli('ui', 'my_api', '--json')).json.ui)).toBe(true);
});

test('a run that was terminated at a gate says so, and offers no answer', async () => {
  const waiting = trial.site.plan({ execution_policy: { require_human_activation: true }, nodes: { a: {} } });
  const { ui, workflow_id } = (await waiting.run()).json;
  await trial.site.temporal('workflow', 'terminate', '-w', workflow_id);
  await page.goto(ui);
  await tab('User Metadata');
  expect((await pane('The run is over')).text).not.toContain('a/1');
});
