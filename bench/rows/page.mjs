// The page of `execgraph serve` in Chromium, on the largest graph allowed and on a long diff.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { CLI } from '../../harness/sandbox.mjs';
import { medianOf, ms, timed } from '../figures.mjs';
import { node, plan } from '../graphs.mjs';
import { TimedRun } from '../timed-run.mjs';

const WRITE_LINES = `seq 10000 | sed 's|.*|export const price& = round(& * rate, "cents"); // One of many.|' > long.js`;

async function startRuns(sandbox) {
  const large = new TimedRun(sandbox, plan(2000, 10), { width: 5, policy: { require_human_activation: true } });
  const task = { ...node('long', 0), files: ['long.js'], verification: { required_checks: [{ manual: 'Read it.' }] } };
  const long = new TimedRun(sandbox, [task], {
    width: 1,
    agents: { implementer: { use: 'command', command: ['sh', '-c', WRITE_LINES] } },
  });
  for (const run of [large, long]) {
    await run.start();
    await assert.rejects(sandbox.cli('watch', '--run', run.id), { code: 3 });
  }
  return { large, long };
}

async function* measure(page, url, { large, long }) {
  const painted = () => page.evaluate('new Promise((done) => requestAnimationFrame(() => setTimeout(done)))');
  const until = async (selector) => {
    // Playwright's own waits look ever more rarely, which would add to the time.
    const isThere = `document.querySelector(${JSON.stringify(selector)}) !== null`;
    while (!(await page.evaluate(isThere))) await painted();
    await painted();
  };
  const load = (fragment, selector) =>
    medianOf(5, async () => {
      await page.goto('about:blank');
      return timed(() => page.goto(new URL(fragment, url).href).then(() => until(selector)));
    });
  const keystroke = async (selector) => {
    await page.locator(selector).focus();
    return medianOf(11, () => timed(() => page.keyboard.press('1').then(painted)));
  };
  await page.goto(url);
  await until('table');
  const measured = `the list of runs, ${ms(await load('#/', 'table'))}`;
  const row = (work, seconds, limit) => ({
    work,
    result: ms(seconds),
    target: ms(limit),
    met: seconds <= limit,
    measured,
  });

  yield row('Open a run of 2,000 nodes', await load(`#/runs/${large.id}`, '.graph'), 1);
  yield row('A key in its search field', await keystroke('input[type=search]'), 0.1);
  yield row('Open a diff of 10,000 lines', await load(`#/runs/${long.id}/long`, '.hljs-keyword'), 1);
  const toEnd = () => page.evaluate('document.querySelector(".lines:last-child").scrollIntoView()');
  yield row('Jump to its end', await timed(() => toEnd().then(() => until('.lines:last-child .hljs-keyword'))), 0.5);
  await page.locator('[aria-label="Comment on added line 10000"]').click();
  yield row('A key in a comment there', await keystroke('.comment textarea'), 0.1);
}

export async function* page(sandbox) {
  const runs = await startRuns(sandbox);
  const executablePath =
    process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  const browser = await (await import('playwright-core')).chromium.launch({ executablePath, args: ['--disable-gpu'] });
  const server = spawn(process.execPath, [CLI, 'serve'], { cwd: sandbox.repo, env: sandbox.env });
  try {
    const [printed] = await once(server.stdout, 'data');
    yield* measure(await browser.newPage(), String(printed).trim(), runs);
  } finally {
    server.kill();
    await browser.close();
  }
}
