// A person's feedback as a new node, on top of what has landed.
import { badInput } from '../errors';
import { nextAddedId, withAddition } from '../policy/added-nodes';
import { hasEnded } from '../policy/status';
import { nodeNamed, requireShortText } from '../policy/targets';
import { readStatus } from '../store/records';
import type { Run } from '../store/runs';
import { signerOf } from './identity';
import type { StartOptions } from './start';
import { continueRun } from './start-from';
import { refuseInsideRun, signal } from './steer';

export interface FollowupOptions extends Omit<StartOptions, 'base'> {
  /** The node that the feedback is about. */
  node?: string;
  by?: string;
}

/** `run` is the open run that the node has joined, or else the new run that goes on from the ended one. */
export async function followup(
  run: Run,
  feedback: string,
  given: FollowupOptions = {},
): Promise<{ run: Run; node: string }> {
  const { node: about, by = await signerOf(run.repo), tell, ...flags } = given;
  refuseInsideRun();
  const text = feedback.trim();
  if (!text) throw badInput("Say what is to change, as in `execgraph followup -m '<feedback>'`.");
  requireShortText(text);
  const status = await readStatus(run);
  if (about !== undefined && nodeNamed(status, about).state === 'cut')
    throw badInput(`${about} was cut, so it has no work to follow up. Leave out --node.`);

  if (!hasEnded(status)) {
    if (Object.values(flags).some((value) => value !== undefined))
      throw badInput(
        `${run.id} is still open, so the follow-up joins it, with that run's flags. Give only -m and --node.`,
      );
    const { decisions } = await signal(run, 'followup', { text, node: about }, { by, tell });
    const receipt = decisions.findLast((one) => one.action === 'followup' && one.by === by && !one.ignored);
    return { run, node: receipt?.nodes?.[0] ?? '' };
  }
  let node = '';
  const started = await continueRun(run, { ...flags, tell }, (plan, done) => {
    node = nextAddedId('followup', [...plan.graph.nodes.map(({ id }) => id), ...(plan.inherited?.cut ?? [])]);
    const graph = withAddition(plan.graph, { kind: 'followup', id: node, text, about }, done);
    return Promise.resolve({ graph, request: { action: 'followup', node, text, by } });
  });
  return { run: started, node };
}
