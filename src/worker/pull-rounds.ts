// Looks in on the workflows that follow pull requests.
import { changeFollow, environmentKey, followedPulls } from '../store/pulls';
import type { Following } from '../policy/pull/pull';
import { closedAs } from '../temporal/closed-workflows';
import { wakePullWorkflow } from '../temporal/pull-workflow';
import type { WorkerMemory } from './memory';

const VISIT_MS = 15_000;
const LIMIT_MS = 5000;

export class PullRounds {
  /** By line: when its workflow was last asked about, and how many runs had ended when it was last woken. */
  private readonly visits = new Map<string, { at: number; endedRuns?: number }>();
  private isBusy = false;

  constructor(private readonly memory: WorkerMemory) {}

  /** Whatever fails is tried again in a later round. */
  async make(endedRuns: number): Promise<void> {
    if (this.isBusy) return;
    this.isBusy = true;
    const pulls = followedPulls(this.memory.repo);
    const gone = [...this.visits.keys()].filter((line) => !pulls.some((pull) => pull.line === line));
    await Promise.allSettled([
      ...gone.map((line) => this.forget(line)),
      ...pulls.map((pull) => this.visit(pull, endedRuns)),
    ]);
    this.isBusy = false;
  }

  private forget(line: string): Promise<void> {
    this.visits.delete(line);
    return this.memory.environments.set(environmentKey(line), undefined);
  }

  private async visit(pull: Following, endedRuns: number): Promise<void> {
    const { client, repo } = this.memory;
    const {
      line,
      follow: { workflowId },
    } = pull;
    const last = this.visits.get(line);
    if (last?.endedRuns === endedRuns && Date.now() - last.at < VISIT_MS) return;
    this.visits.set(line, { ...last, at: Date.now() });
    const closed = await closedAs(client, workflowId);
    if (closed) {
      const reason = `Its workflow was ${closed.toLowerCase()} in Temporal. \`execgraph pr --follow\` starts another.`;
      return changeFollow(repo, { line, workflowId }, (follow) => ({ ...follow, ended: { as: 'stopped', reason } }));
    }
    // The run that has just ended may be the one that it waits for.
    if (last?.endedRuns !== endedRuns)
      await client.withDeadline(Date.now() + LIMIT_MS, () => wakePullWorkflow(client, repo, pull));
    this.visits.set(line, { at: Date.now(), endedRuns });
  }
}
