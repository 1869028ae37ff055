// What people tell a node while the run is open, and how its work takes that in.
import type { Implemented } from './implement';
import {
  FIRST_ATTEMPT,
  halted,
  implement,
  pendingStep,
  remember,
  type Step,
  type Task,
  withAccount,
  withCall,
  withConversation,
  withGuidance,
  withSaved,
  type Work,
} from './work';

export interface Message {
  /** Rises through the run, from 1. */
  number: number;
  text: string;
  /** The nodes that may not land before their implementer has heard it. */
  nodes: string[];
  /** A standing note: every later implementer and reviewer gets it too. */
  all?: true;
}

/** What the phase passes on to a node's workflow. */
export interface Told {
  /** The standing notes, and the messages to this node that it has not heard. */
  messages: Message[];
  /** A person wants its workspace, so it must stop. */
  attached?: true;
}

/** What a call to the implementer is given. */
export interface ToldInput {
  /** The standing notes that it has heard before. */
  notes?: string[];
  /** What it has not heard yet. */
  messages?: Message[];
}

export const unheard = (messages: Message[], work: Work | undefined): Message[] =>
  messages.filter(({ number }) => number > (work?.heard ?? 0));

export const notesIn = (messages: Message[] = []): string[] => messages.flatMap(({ all, text }) => (all ? text : []));

export function toldInput({ messages }: Told, work: Work): ToldInput {
  const news = unheard(messages, work);
  return messages.length > 0 ? { notes: notesIn(messages.filter((one) => !news.includes(one))), messages: news } : {};
}

/** Whether to stop a call that began with `given`. One that is not idempotent is stopped only if it is named. */
export const mustInterrupt = ({ unit }: Task, work: Work, now: Told, given: ToldInput): boolean =>
  now.attached === true ||
  unheard(now.messages, work)
    .filter(({ number }) => !given.messages?.some((one) => one.number === number))
    .some(({ nodes }) => unit.footprint.idempotent || nodes.includes(unit.id));

/** The same step again, with no retry or loss counted. */
export function afterInterruption(before: Work, result: Implemented): Work {
  const cause = 'A person stopped the call.';
  const work = withCall(withConversation(remember(before, cause), result), { ...result.call, ending: 'interrupted' });
  return {
    ...withSaved(work, result.saved),
    roundChangedFiles: before.roundChangedFiles || result.changedFiles,
    attempts: { ...before.attempts, cause, interrupted: true },
  };
}

/** Only a report shows that the agent has read its prompt. Until there is one, each call is given the messages again. */
export function afterHearing(work: Work, { ending }: Implemented, { messages = [] }: ToldInput): Work {
  const heard = messages.at(-1)?.number;
  if (heard === undefined || ending.kind !== 'finished' || work.attempts.cause) return work;
  return messages
    .filter(({ all }) => !all)
    .reduce<Work>((told, { text }) => withGuidance(told, { kind: 'message', text }), { ...work, heard });
}

/**
 * Work that its implementer has finished goes back to it if a message waits. `after` is the step that has just ended:
 * nobody is asked at a gate about the verdict on work that is about to change.
 */
export function sendBackIfTold(node: string, work: Work, messages: Message[], after?: Step): Work {
  const { kind } = work.next;
  const isPastImplementer =
    kind === 'verify' || kind === 'land' || (kind === 'gate' && after !== undefined && after.kind !== 'implement');
  if (!isPastImplementer || !unheard(messages, work).some(({ nodes }) => nodes.includes(node))) return work;
  return {
    // A read node's first answer to a question would otherwise stand.
    ...withAccount(work, { answers: [] }),
    next: implement({ kind: 'told' }),
    attempts: FIRST_ATTEMPT,
    roundChangedFiles: false,
  };
}

/** Stops the work at a gate, unless it is at one. Its checks and reviewers may still have to be ended. */
export function stopForPerson(work: Work): Work {
  const question = 'A person stopped it, to work in its workspace.';
  if (work.next.kind === 'gate') return work;
  return halted(work, { kind: 'gate', gate: 'blocked', question, midStep: true }, pendingStep(work));
}
