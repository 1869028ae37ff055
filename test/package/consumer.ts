// A program that uses the installed package: it runs the graph that it is given, and prints how that ended.
import { activate, analyse, followStatus, hasEnded, loadGraph, startRun, type Status } from 'execgraph';

async function main(file: string | undefined): Promise<void> {
  const { graph } = await loadGraph(file);
  const run = await startRun(graph, { id: 'from-the-api' });
  // @ts-expect-error The declarations are real: no such state exists.
  void ('sleeping' satisfies Status['state']);
  await activate(run, 'all', { by: 'the consumer' });
  for await (const status of followStatus(run)) {
    if (!hasEnded(status)) continue;
    return console.log(JSON.stringify({ strategy: analyse(graph).strategy, state: status.state }));
  }
}

void main(process.argv[2]);
