// A person's feedback as a new node, on top of what has landed.
import { badInput } from '../errors';
import { nextAddedId, withAddition } from '../policy/added-nodes';
import { hasEnded, RECEIPT_TEXT, type Status } from '../policy/status';
import { nodeNamed, requireShortText } from '../policy/targets';
import { readStatus } from '../store/records';
import type { Run } from '../store/runs';
import { head } from '../text/excerpt';
import { signerOf } from './identity';
import type { StartOptions } from './start';
import { type Adopted, continueRun } from './start-from';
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
    const known = new Set(status.decisions.map(({ id }) => id));
    const nodeIn = ({ decisions }: Status): string | undefined =>
      decisions.findLast(
        (one) =>
          one.action === 'followup' && !known.has(one.id) && !one.ignored && one.text === head(text, RECEIPT_TEXT),
      )?.nodes?.[0];
    const after = await signal(run, 'followup', { text, node: about }, { by, tell }).catch(async (error: unknown) => {
      // A run that finishes just now is followed up as any other finished one.
      const now = await readStatus(run);
      if (now.state !== 'done') throw error;
      return now;
    });
    const node = nodeIn(after);
    if (node !== undefined) return { run, node };
  }
  return followUpEnded(run, { text, about, by }, { ...flags, tell });
}

/** With a `title`, the text is a goal that execgraph wrote, around words that it quotes. */
export async function followUpEnded(
  run: Run,
  { text, about, title, by }: { text: string; about?: string; title?: string; by: string },
  options: StartOptions,
  adopted?: Adopted,
): Promise<{ run: Run; node: string }> {
  let node = '';
  const change: Parameters<typeof continueRun>[2] = (plan, done) => {
    node = nextAddedId('followup', [...plan.graph.nodes.map(({ id }) => id), ...(plan.inherited?.cut ?? [])]);
    const graph = withAddition(plan.graph, { kind: 'followup', id: node, text, about, title }, done);
    return Promise.resolve({ graph, request: { action: 'followup', node, text: title ?? text, by } });
  };
  return { run: await continueRun(run, options, change, adopted), node };
}
