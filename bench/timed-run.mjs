// One run of one graph, timed from the outside and then checked.
import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { stringify } from 'yaml';

export class TimedRun {
  /** Writes the graph. A node is `{ id, seconds, after }` plus any graph node keys. `rest` holds top-level keys. */
  constructor(sandbox, nodes, { width, policy, isConfined, ...rest }) {
    this.sandbox = sandbox;
    this.nodes = nodes;
    this.dir = mkdtempSync(join(sandbox.dir, 'graph-'));
    this.id = basename(this.dir);
    this.file = join(this.dir, 'graph.yaml');
    this.agent = ['sh', join(import.meta.dirname, 'agent.sh'), this.dir];
    const graphNode = ({ id, seconds, after, ...own }) => ({
      goal_condition: `${id}.txt exists.`,
      depends_on: [...after],
      files: [`${id}.txt`],
      verification: { required_checks: [`test -f ${id}.txt`] },
      ...own,
    });
    const graph = {
      version: 1,
      project: { id: 'bench' },
      execution_policy: {
        ...{ parallel_execution: 'allowed', max_active_groups: width, require_human_activation: false, reviews: [] },
        ...policy,
      },
      agents: { implementer: { use: 'command', command: this.agent } },
      ...(isConfined && { sandbox: { write: [this.dir] } }),
      ...rest,
      nodes: Object.fromEntries(nodes.map((node) => [node.id, graphNode(node)])),
    };
    sandbox.write({ [this.file]: stringify(graph) });
    for (const { id, seconds } of nodes) sandbox.write({ [`${id}.seconds`]: `${seconds}\n` }, this.dir);
  }

  start() {
    return this.sandbox.cli('run', this.file, '--id', this.id, '--detach');
  }

  /** Times `execgraph run` from before its process starts until it has exited, then verifies the result. */
  async measure() {
    this.began = Date.now() / 1000;
    const output = await this.sandbox.cli('run', this.file, '--id', this.id, '--json');
    this.finished = Date.now() / 1000;
    this.seconds = this.finished - this.began;
    this.verify(JSON.parse(output));
    return this;
  }

  /** When a node's agent `started` or `ended`, in seconds since the epoch. Undefined if it has not yet. */
  when(id, event) {
    const mark = join(this.dir, `${id}.${event}`);
    return existsSync(mark) ? statSync(mark).mtimeMs / 1000 : undefined;
  }

  /** A figure counts only if every agent ran once, and every node landed once, after its dependencies. */
  verify(status) {
    const { sandbox, nodes } = this;
    const ids = nodes.map(({ id }) => id);
    assert.equal(status.state, 'done');
    assert.deepEqual(
      status.nodes.map(({ id, state }) => [id, state]),
      ids.map((id) => [id, 'done']),
    );
    const trailers = '--format=%(trailers:key=Execgraph-Node,valueonly,separator=+)';
    const landed = sandbox.git('log', '--reverse', trailers, `main..${status.branch}`).split('\n');
    assert.deepEqual(landed.toSorted(), ids.toSorted());
    const written = sandbox.git('diff', '--name-only', 'main', status.branch).split('\n');
    assert.deepEqual(written.toSorted(), ids.map((id) => `${id}.txt`).toSorted());
    for (const { id, after } of nodes) {
      assert.equal(readFileSync(join(this.dir, `${id}.started`), 'utf8'), '\n', `${id} started once`);
      for (const other of after) assert(landed.indexOf(other) < landed.indexOf(id), `${id} landed after ${other}`);
    }
    this.status = status;
    this.tree = sandbox.git('rev-parse', `${status.branch}^{tree}`);
  }
}
