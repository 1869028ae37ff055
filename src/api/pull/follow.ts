// Starting, steering and stopping the workflow that follows a pull request.
import { randomBytes } from 'node:crypto';
import type { Client } from '@temporalio/client';
import { failed } from '../../errors';
import type { Budget } from '../../graph/model';
import type { Tell } from '../../os/tell';
import { waitFor } from '../../os/wait';
import { type Follow, type Following, isFollowing, type Pull } from '../../policy/pull/pull';
import type { Decision } from '../../policy/run/signals';
import type { Status } from '../../policy/status';
import { changeFollow, environmentKey, readPull } from '../../store/pulls';
import { readPlan, readStatus } from '../../store/records';
import type { Run } from '../../store/runs';
import { ignoreClosed } from '../../temporal/closed-workflows';
import { withClient } from '../../temporal/connect';
import { pullWorkflowId, wakePullWorkflow } from '../../temporal/pull-workflow';
import { offerEnvironment, sendEnvironment } from '../../worker/control';
import { signerOf } from '../identity';
import { ensureServices, serviceIsDown } from '../services';
import { refuseInsideRun, type SignalOptions } from '../steer';
import { type Member, pullOf, withPull } from './line';

const SERVER_LIMIT_MS = 30_000;
const DECISION_LIMIT_MS = 60_000;

/** One that is under way keeps its workflow, and takes the flags that are given. Any keeps its proposals. */
export async function withNewFollow(
  member: Member,
  pull: Pull,
  mode: Follow['mode'],
  { unattended, budget }: { unattended?: boolean; budget?: Budget },
): Promise<Following> {
  const old = pull.follow;
  const live = isFollowing(pull) ? pull.follow : undefined;
  const { options } = await readPlan(member.run, member.status.plan);
  const follow: Follow = {
    ...{ proposals: [], decisions: [], notified: [], notes: [], rounds: 0, ...old },
    ...{ mode, changedAt: Date.now(), ended: undefined },
    workflowId: live?.workflowId ?? pullWorkflowId(member.run.repo, pull.line, Date.now()),
    unattended: unattended ?? live?.unattended ?? Boolean(options.unattended),
    budget: budget ?? live?.budget,
  };
  return { ...pull, follow };
}

async function withPullClient(
  run: Run,
  pull: Following,
  tell: Tell | undefined,
  use: (client: Client) => Promise<unknown>,
): Promise<void> {
  const { server } = await ensureServices(run.repo, { tell });
  if (process.env.EXECGRAPH_NODE === undefined) await offerEnvironment(run.repo, environmentKey(pull.line));
  await withClient(server, (client) => client.withDeadline(Date.now() + SERVER_LIMIT_MS, () => use(client)));
}

/** Comes before the record says that the request is followed, so that its workflow never lacks an environment. */
export async function lendEnvironment(run: Run, line: string, tell?: Tell): Promise<void> {
  await ensureServices(run.repo, { tell });
  await sendEnvironment(run.repo, environmentKey(line));
}

/** Starts what is missing for the line's request to be followed, and has it look now. */
export async function startFollowing(run: Run, tell?: Tell): Promise<void> {
  const pull = pullOf(run);
  if (isFollowing(pull)) await withPullClient(run, pull, tell, (client) => wakePullWorkflow(client, run.repo, pull));
}

/** For a watch: it starts only what has died. */
export async function keepFollowing(run: Run): Promise<void> {
  if (serviceIsDown(run.repo) || pullOf(run)?.follow?.problem?.lacksEnvironment) await startFollowing(run);
}

/** Approves or rejects a proposal, and returns once that is recorded. */
export async function decideProposal(run: Run, decision: Decision, { by, tell }: SignalOptions = {}): Promise<Status> {
  refuseInsideRun();
  const pull = pullOf(run);
  if (!isFollowing(pull)) throw failed(`The pull request of ${run.id} is not being followed.`);
  const signal = { ...decision, id: randomBytes(8).toString('hex'), by: by ?? (await signerOf(run.repo)) };
  await withPullClient(run, pull, tell, async (client) => {
    await wakePullWorkflow(client, run.repo, pull, signal).catch(ignoreClosed);
  });
  const find = (): Follow | false => {
    const follow = readPull(run.repo, pull.line)?.follow;
    return (
      follow !== undefined &&
      (follow.ended !== undefined || follow.decisions.some(({ id }) => id === signal.id)) &&
      follow
    );
  };
  const follow = await waitFor(find, DECISION_LIMIT_MS);
  if (!follow)
    throw failed(
      `Gave up waiting for ${decision.action} to be applied. It still will be. \`execgraph status\` shows what holds it up.`,
    );
  const receipt = follow.decisions.find(({ id }) => id === signal.id);
  if (!receipt || receipt.ignored) throw failed(`It had no effect. ${receipt?.ignored ?? follow.ended?.reason}`);
  return withPull(run, await readStatus(run));
}

/** Needs no service: the workflow ends at its next step. The request stays open, and a run under way goes on. */
export async function stopFollowing(run: Run): Promise<Status> {
  refuseInsideRun();
  const pull = pullOf(run);
  if (!isFollowing(pull)) throw failed(`No pull request of ${run.id} is being followed.`);
  const reason = `${await signerOf(run.repo)} stopped following it. \`execgraph pr --follow\` starts again.`;
  const { line, follow } = pull;
  await changeFollow(run.repo, { line, workflowId: follow.workflowId }, (old) => ({
    ...old,
    ended: { as: 'stopped', reason },
  }));
  return withPull(run, await readStatus(run));
}
