// Runs a graph on a copy of examples/shop. All that it makes is in one temporary folder.
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, copyFileSync, cpSync, existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const quoted = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

const program = new Command('npm run demo --')
  .description('Run a graph on a copy of the example shop. Other flags go to `execgraph run`.')
  .option('--agent <name>', 'a real agent, such as claude (default: a scripted one)')
  .option('--graph <file>', 'the graph', 'examples/shop/execution-graph.yaml')
  .allowUnknownOption()
  .allowExcessArguments()
  .parse();
const { agent, graph } = program.opts();
const graphFile = resolve(inProject(''), graph);
if (!existsSync(graphFile)) program.error(`There is no graph at ${graphFile}.`, { exitCode: 2 });

const folder = mkdtempSync(join(tmpdir(), 'execgraph-demo-'));
const shop = join(folder, 'shop');
const execgraph = join(folder, 'bin', 'execgraph');

function makeRepository() {
  const scripted = inProject('examples/shop/scripted');
  cpSync(inProject('examples/shop'), shop, { recursive: true, filter: (path) => path !== scripted });
  const copy = join(shop, 'execution-graph.yaml');
  copyFileSync(graphFile, copy);
  if (!agent) {
    const implementer = { use: 'command', command: [process.execPath, join(scripted, 'agent.js')] };
    appendFileSync(copy, `\n# The demo's scripted agent.\nagents: ${JSON.stringify({ implementer })}\n`);
  }
  const git = (...args) => execFileSync('git', args, { cwd: shop });
  git('init', '--quiet', '--initial-branch=main');
  git('config', 'user.name', 'execgraph demo');
  git('config', 'user.email', 'demo@example.com');
  git('config', 'commit.gpgsign', 'false');
  git('add', '--all');
  git('commit', '--quiet', '--no-verify', '--message', 'Open the shop');
}

/** An `execgraph` that keeps its state in the demo's folder, so that the commands a run prints work afterwards. */
function makeLauncher() {
  const command = [process.execPath, inProject('dist/cli.js')].map(quoted).join(' ');
  mkdirSync(join(folder, 'bin'));
  writeFileSync(execgraph, `#!/bin/sh\nEXECGRAPH_HOME=${quoted(join(folder, 'state'))} exec ${command} "$@"\n`, {
    mode: 0o755,
  });
}

function farewell() {
  const { status, stdout } = spawnSync(execgraph, ['status', '--json'], { cwd: shop, encoding: 'utf8' });
  const { branch, ui } = status === 0 ? JSON.parse(stdout) : {};
  return [
    '',
    ...(branch ? [`The branch:     ${branch}, in ${shop}`, `Temporal's UI:  ${ui}`, ''] : []),
    'To use execgraph there:',
    `  cd ${quoted(shop)} && export PATH=${quoted(join(folder, 'bin'))}:"$PATH"`,
    'To stop the services:',
    `  ${quoted(execgraph)} down --all`,
  ].join('\n');
}

if (!existsSync(inProject('dist/workflows.js')))
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: inProject(''), stdio: 'inherit' });
makeRepository();
makeLauncher();

console.log(
  agent
    ? `The agent is ${agent}, a real one: its calls are billed to your account.\n`
    : 'The agent is SCRIPTED: it copies prepared files and approves every review, so it\n' +
        'needs no key. The rest is real: Temporal, git, the workspaces and the checks.\n' +
        'For a real agent: npm run demo -- --agent claude\n',
);
// Ctrl-C ends the watch and not the run, so the way to stop the services is still worth printing.
process.on('SIGINT', () => {});
const run = spawnSync(execgraph, ['run', ...(agent ? ['--agent', agent] : []), ...program.args], {
  cwd: shop,
  stdio: 'inherit',
});
console.log(farewell());
process.exitCode = run.status ?? 1;
