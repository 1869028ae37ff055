// Plans, starts and steers runs through the API, as docs/api.md describes it, and prints what came of each call.
// Its arguments are the build's dist/index.js, and a graph whose nodes `a` and `b` wait for activation. `a` asks once.
const { readFileSync } = require('node:fs');

const [library, file] = process.argv.slice(2);
const api = require(library);

/** Only what is the same in any repository, at any time. */
const outline = ({ run, state, branch, nodes, gates, decisions }) => ({
  run,
  state,
  branch,
  nodes: nodes.map(({ id, state, outcome }) => ({ id, state, outcome })),
  gates: gates.map(({ id, node, kind, actions, commands }) => ({ id, node, kind, actions, commands })),
  decisions: decisions.map(({ action, gate, by, text }) => ({ action, gate, by, text })),
});

async function outlineWhen(run, reached) {
  for await (const status of api.followStatus(run)) if (reached(status)) return outline(status);
}

async function main() {
  const by = 'a program';
  const { graph, warnings } = await api.loadGraph(file);
  const invalid = api.parseGraph('nodes: { a: { depends_on: [b] } }', 'invalid.yaml');
  const results = {
    warnings,
    nodes: graph.nodes,
    analysis: api.analyse(graph, { parallel: true }),
    parsed: api.parseGraph(readFileSync(file, 'utf8'), file).kind,
    invalid: { kind: invalid.kind, hasProblems: invalid.problems.length > 0 },
  };

  const run = await api.startRun(graph, { id: 'first', file, cwd: process.cwd() });
  results.started = await outlineWhen(run, ({ state }) => state === 'waiting');
  await api.revive(run);
  await api.activate(run, ['a'], { by });
  results.asked = await outlineWhen(run, ({ gates }) => gates.some(({ kind }) => kind === 'question'));
  const { id: gate } = results.asked.gates.find(({ kind }) => kind === 'question');
  await api.decide(run, { gate, action: 'answer', text: 'PostgreSQL' }, { by });
  results.answered = await outlineWhen(run, ({ state, nodes }) => state === 'waiting' && nodes[0].state === 'done');
  results.paused = (await api.signal(run, 'pause', {}, { by })).state;
  await api.replan(run, graph, {
    review(difference) {
      results.difference = difference;
      return false;
    },
  });
  results.cancelled = outline(await api.cancel(run));
  results.refusal = await api.activate(run, 'all').catch((error) => [api.isUserError(error), error.kind]);

  const next = await api.startFrom(run, undefined, { id: 'second', yes: true });
  results.continued = await outlineWhen(next, api.hasEnded);
  results.synced = (await api.startSync(next)) ?? null;
  console.log(JSON.stringify(results));
}

main();
