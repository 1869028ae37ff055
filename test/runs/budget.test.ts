// Reviews that stop at their share of the budget, with a stand-in for Claude Code that speaks its events.
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Site } from '../support/cli';
import { Repo, tempDir } from '../support/repo';

/** A fresh conversation spends all that it may. A resumed one approves, if it is in the folder where it began. */
const CLAUDE = `#!${process.execPath}
const fs = require('fs');
const args = process.argv.slice(2);
const flag = (name) => (args.includes(name) ? args[args.indexOf(name) + 1] : undefined);
const say = (event) => console.log(JSON.stringify(event));
if (args.includes('--version')) console.log('9.0.0 (Claude Code)');
else if (!args.includes('-p')) say({ loggedIn: true });
else {
  const [prompt, review] = [fs.readFileSync(0, 'utf8'), process.env.EXECGRAPH_REVIEW];
  const id = Buffer.from(review + process.cwd()).toString('hex');
  const resumes = flag('--resume') === id && prompt.includes('# Go on');
  fs.appendFileSync(__dirname + '/calls', review + (resumes ? ' resumed' : ' fresh') + '\\n');
  say({ type: 'system', subtype: 'init', session_id: id });
  const approves = resumes || review === 'whole-change';
  const stop = { is_error: true, subtype: 'error_max_budget_usd', total_cost_usd: 0.75 };
  say({ type: 'result', ...(approves ? { structured_output: { verdict: 'APPROVED' }, total_cost_usd: 1 } : stop) });
}`;

test('reviews that stop at their shares go on in their own conversations, and are paid for once', async () => {
  const bin = new Repo(tempDir()).write({ claude: CLAUDE }).root;
  chmodSync(join(bin, 'claude'), 0o755);
  const trial = (await Site.open()).plan({
    agents: {
      implementer: { command: [process.execPath, join(__dirname, '../support/agent.cjs'), '$DIR'] },
      reviewer: { use: 'claude', command: [join(bin, 'claude')] },
    },
    execution_policy: { reviews: ['spec', 'quality'], budget: { usd: 1.5 } },
    nodes: { a: {} },
  });
  expect((await trial.run()).json.gates).toMatchObject([{ kind: 'budget' }]);
  await trial.cli('approve', '--budget', '5');
  expect((await trial.watch()).json).toMatchObject({ state: 'done', cost: { usd: 3 } });
  const calls = readFileSync(join(bin, 'calls'), 'utf8').trim().split('\n').sort();
  expect(calls).toEqual(['quality fresh', 'quality resumed', 'spec fresh', 'spec resumed', 'whole-change fresh']);
}, 120_000);
