// Reads every run of a repository through the API, as docs/api.md describes it, and prints what it found.
// Its one argument is the build's dist/index.js.
const api = require(process.argv[2]);

async function describe(repo, id) {
  const run = await api.pickRun(repo, id);
  const status = await api.readStatus(run);
  const accounts = {};
  for (const node of status.nodes) accounts[node.id] = (await api.readAccount(run, node.id)) ?? null;
  for await (const followed of api.followStatus(run))
    return { id: run.id, status, followed, ended: api.hasEnded(status), accounts };
}

async function main() {
  const repo = await api.openRepository();
  const runs = [];
  for (const { id } of await api.listRuns(repo)) runs.push(await describe(repo, id));
  const refusal = await api.pickRun(repo, 'no-such-run').catch((error) => [api.isUserError(error), error.kind]);
  console.log(JSON.stringify({ root: repo.root, runs, refusal }));
}

main();
