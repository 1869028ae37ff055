// What a person can do from the page. Each deed is the call that its command makes.
import { z } from 'zod';
import { followup } from '../api/followup';
import { decideProposal, startFollowing } from '../api/pull/follow';
import { startRedo } from '../api/redo';
import { readStatus, type Run } from '../api/runs';
import { activate, cancel, decide, revive, signal } from '../api/steer';
import { tell } from '../api/tell';
import { badInput, failed } from '../errors';
import { parseBudget } from '../graph/budget';
import { hasEnded } from '../policy/status';
import { decisionFor, nodeNamed } from '../policy/targets';
import { shortList } from '../text/excerpt';
import type { Deed, Done } from '../views/page/messages';
import { toldAllText, toldNodeText } from '../views/told';
import { shortCommit } from '../views/words';
import { statusWithPull } from './run-page';

const text = z.string();
const DEED: z.ZodType<Deed> = z.discriminatedUnion('do', [
  z.object({
    do: z.literal('decide'),
    gate: text,
    commit: text.nullable(),
    action: z.enum(['activate', 'answer', 'approve', 'reject', 'retry', 'cut']),
    text: text.optional(),
    budget: text.optional(),
  }),
  z.object({ do: z.literal('activate'), nodes: z.union([z.literal('all'), z.array(text).min(1)]) }),
  z.object({ do: z.literal('cut'), node: text }),
  z.object({ do: z.enum(['tell', 'followup']), node: text.optional(), text }),
  z.object({ do: z.literal('redo'), node: text, text }),
  z.object({ do: z.enum(['pause', 'resume', 'cancel', 'revive']) }),
]);

export function readDeed(body: unknown): Deed {
  const read = DEED.safeParse(body);
  if (read.success) return read.data;
  throw badInput(`The request is malformed. Reload the page.\n${z.prettifyError(read.error)}`);
}

const DECIDED = {
  activate: 'Activated',
  answer: 'Answered',
  approve: 'Approved',
  reject: 'Rejected',
  retry: 'Retrying',
  cut: 'Cut',
};

/** The run applies a decision only to the gate that it names, and a gate is about one commit. */
async function decideGate(
  run: Run,
  { gate: id, commit, action, text, budget }: Extract<Deed, { do: 'decide' }>,
): Promise<string> {
  const status = await statusWithPull(run);
  const gate = status.gates.find((one) => one.id === id);
  if (!gate) throw failed(`The gate ${id} is no longer open, so nothing was done.`);
  if (gate.commit !== commit)
    throw failed(
      `The gate ${id} is about ${gate.commit ? shortCommit(gate.commit) : 'no commit'}, which is not what the page showed. Nothing was done.`,
    );
  const decision = decisionFor(status, id, { action, text, budget: budget ? parseBudget(budget) : undefined });
  const warnings: string[] = [];
  if (gate.kind === 'proposal') await decideProposal(run, decision);
  else await decide(run, decision, { warn: (warning) => warnings.push(warning) });
  const about = action === 'approve' && commit ? ` for the commit ${shortCommit(commit)}` : '';
  return [`${DECIDED[action]} ${id}${about}.`, ...warnings].join('\n');
}

export async function carryOut(run: Run, deed: Deed): Promise<Done> {
  // What a new run has to say, such as that commits made by hand are left out.
  const remarks: string[] = [];
  const remark = (words: string): void => void remarks.push(words);
  const started = ({ id }: Run): Done => ({ said: [`Started ${id}.`, ...remarks].join('\n'), started: id });
  switch (deed.do) {
    case 'decide':
      return { said: await decideGate(run, deed) };
    case 'activate':
      await activate(run, deed.nodes);
      return { said: `Activated ${deed.nodes === 'all' ? 'every node' : shortList(deed.nodes)}.` };
    case 'cut':
      await decide(run, decisionFor(await readStatus(run), deed.node, { action: 'cut' }));
      return { said: `Cut ${deed.node}.` };
    case 'tell': {
      const { node, text } = deed;
      if (node === undefined) return { said: toldAllText(await tell(run, { all: true, text })) };
      const after = await tell(run, { node, text });
      return { said: toldNodeText(after, nodeNamed(after, nodeNamed(after, node).lands_with ?? node)) };
    }
    case 'followup': {
      const added = await followup(run, deed.text, { node: deed.node, tell: remark });
      return added.run.id === run.id ? { said: `${added.node} joins ${run.id}.` } : started(added.run);
    }
    case 'redo':
      return started(await startRedo(run, deed.node, { text: deed.text, tell: remark }));
    case 'pause':
      await signal(run, 'pause', {});
      return { said: 'Paused: active nodes go on to their end, and nothing new starts.' };
    case 'resume':
      await signal(run, 'resume', {});
      return { said: `Resumed ${run.id}.` };
    case 'cancel':
      await cancel(run);
      return { said: `Cancelled ${run.id}. Its work is kept.` };
    case 'revive':
      await (hasEnded(await readStatus(run)) ? startFollowing(run) : revive(run));
      return { said: 'The worker is up.' };
  }
}
