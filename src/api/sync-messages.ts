// What `sync` takes from the graph's file as it is now: the nodes' `commit_message`, and `commits`.
import { existsSync } from 'node:fs';
import { isUserError } from '../errors';
import { correctedMessage } from '../git/messages';
import type { Graph, GraphNode } from '../graph/model';
import { unitsOf } from '../graph/units';
import type { Tell } from '../os/tell';
import type { Inheritance, Plan } from '../policy/plan';
import type { Run } from '../store/runs';
import { shortList } from '../text/excerpt';
import { graphFileOf, loadGraph } from './graph-file';

/** A run needs nothing from its file, so `sync` goes on without one that is gone, broken or about something else. */
async function graphInFile(run: Run, plan: Plan, tell?: Tell): Promise<Graph | undefined> {
  const file = graphFileOf(run, plan);
  if (!file || !existsSync(file.path)) return undefined;
  const warn = (why: string): undefined => void tell?.(`Warning: no commit message is taken from ${file.name}. ${why}`);
  try {
    const { graph } = await loadGraph(file.path);
    return graph.project.id === plan.graph.project.id ? graph : warn(`It is now the graph of ${graph.project.id}.`);
  } catch (error) {
    if (!isUserError(error)) throw error;
    return warn(error.message);
  }
}

function withMessagesOf(written: Graph, stored: Graph, tell?: Tell): Graph {
  const byId = new Map(written.nodes.map((node) => [node.id, node]));
  const otherTasks: string[] = [];
  const nodes = stored.nodes.map((node): GraphNode => {
    const now = byId.get(node.id);
    if (!now || now.commitMessage === node.commitMessage) return node;
    if (now.goalCondition === node.goalCondition) return { ...node, commitMessage: now.commitMessage };
    otherTasks.push(node.id);
    return node;
  });
  if (otherTasks.length > 0)
    tell?.(`Warning: the new commit_message of ${shortList(otherTasks)} is not applied: the goal has changed too.`);
  return { ...stored, commits: written.commits, nodes };
}

/**
 * The graph to land `work` by. `messagesAreDue`: a message must change or pass a new check, which is worth a run even
 * on the same base. The landing does both.
 */
export async function withCurrentMessages(
  run: Run,
  plan: Plan,
  work: Inheritance['work'],
  tell?: Tell,
): Promise<{ graph: Graph; messagesAreDue: boolean }> {
  const stored = plan.graph;
  const written = await graphInFile(run, plan, tell);
  const graph = written ? withMessagesOf(written, stored, tell) : stored;
  const { commits } = graph;
  if (commits?.check !== undefined && commits.check !== stored.commits?.check) return { graph, messagesAreDue: true };
  const units = new Map(unitsOf(graph).map(({ id, members }) => [id, members]));
  for (const { id, commit } of work) {
    const members = units.get(id) ?? [];
    if ((await correctedMessage(run.refs, commit, { members, commits })) !== undefined)
      return { graph, messagesAreDue: true };
  }
  return { graph, messagesAreDue: false };
}
