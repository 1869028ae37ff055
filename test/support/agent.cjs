// A scripted `command` agent. Its one argument is a folder with script.json, where it also logs its calls.
const { execSync } = require('node:child_process');
const fs = require('node:fs');
const { dirname, join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const folder = process.argv[2];
const { EXECGRAPH_NODE: node, EXECGRAPH_ROLE: role, EXECGRAPH_REVIEW: review, EXECGRAPH_TIER: tier } = process.env;
const name = { implement: node, plan: 'plan' }[role] ?? `${node}:${review ?? role}`;
const log = (entry) =>
  fs.appendFileSync(
    join(folder, 'calls.jsonl'),
    `${JSON.stringify({ name, pid: process.pid, at: Date.now(), ...entry })}\n`,
  );

async function main() {
  const earlier = fs.readFileSync(join(folder, 'calls.jsonl'), 'utf8').split('\n').filter(Boolean).map(JSON.parse);
  const number = earlier.filter((entry) => entry.name === name && entry.event === 'start').length;
  const steps = new Map(JSON.parse(fs.readFileSync(join(folder, 'script.json'), 'utf8'))).get(name);
  const usual =
    role === 'implement' ? { write: { [`${node}.txt`]: `${node}\n` } } : { report: { verdict: 'APPROVED' } };
  const step = steps ? { ...(steps[number] ?? steps.at(-1)) } : usual;
  if (step.usual) Object.assign(step, { ...usual, ...step });
  const prompt = fs.readFileSync(0, 'utf8');

  for (const [path, content] of Object.entries(step.write ?? {})) {
    fs.mkdirSync(dirname(path), { recursive: true });
    if (content === null) fs.rmSync(path, { force: true });
    else fs.writeFileSync(path, content);
  }
  log({ event: 'start', tier, prompt, cwd: process.cwd(), agent: process.env.SCRIPTED_AGENT });
  if (step.open) fs.writeFileSync(join(folder, step.open), '');
  while (step.waitFor && !fs.existsSync(join(folder, step.waitFor))) await sleep(20);
  if (step.sh) execSync(step.sh, { stdio: 'inherit' });
  if (step.resetsIn)
    step.report = { ending: 'limit', detail: 'Scripted.', resets_at: new Date(Date.now() + step.resetsIn) };
  if (step.report) fs.writeFileSync(process.env.EXECGRAPH_REPORT, JSON.stringify(step.report));
  log({ event: 'end' });
  process.exitCode = step.exit ?? 0;
}

main();
