// What follows `commits.check`. A refused message has rounds of its own, since it says nothing of the files.
import { shellWord } from '../../text/escape';
import { callAgain } from './rounds';
import { commandFailureText, failureText } from './wording';
import { type CheckFailure, gate, halted, implement, isEmpty, savedOf, type Task, type Work } from './work';

const MAX_ROUNDS = 2;

export interface RefusedMessage {
  kind: 'refused';
  message: string;
  failure: CheckFailure;
  /** Who can mend it: the implementer, or a person, in the graph's `commit_message` or in its command. */
  remedy: 'implementer' | 'commit_message' | 'command';
  /** The run whose commit `sync` is landing again. */
  syncedFrom?: string;
  /** The run itself, if it lands the commit again and is no `sync`, such as a `redo`. */
  landsAgainIn?: string;
}

export type MessageVerdict =
  | { kind: 'accepted'; commit: string }
  | RefusedMessage
  /** The command had no workspace to run in. */
  | { kind: 'setup_failed'; failure: CheckFailure };

/** For the work's own commit, or for its candidate. A verdict is for one commit, since the rules are in its tree. */
export const messageCheckIsDue = ({ rules }: Task, work: Work, commit = savedOf(work).commit): boolean =>
  rules.checksMessages === true && !isEmpty(savedOf(work)) && work.messageAccepted !== commit;

const refusalText = ({ message, failure }: RefusedMessage): string =>
  `The commit message was refused:\n${message.trimEnd().replace(/^(?=.)/gm, '    ')}\n${commandFailureText('check', failure)}`;

const CHANGES: Record<RefusedMessage['remedy'], string> = {
  implementer: 'Tell the implementer what to write with `retry -m`. Or give the node a `commit_message` in the graph',
  commit_message: "Change or remove the node's `commit_message` in the graph",
  command: 'The command could not judge it. Mend `commits.check` in the graph, or the setup that installs its program',
};

/** A `retry` would have a commit that only lands again reviewed again. And a `sync` of the run before a `redo` would lose it. */
function commandsFor({ syncedFrom, landsAgainIn }: RefusedMessage): [string, string] {
  if (syncedFrom !== undefined) return ['cancel', `sync --run ${shellWord(syncedFrom)}`];
  return landsAgainIn === undefined ? ['replan', 'retry'] : ['cancel', `run --from ${shellWord(landsAgainIn)}`];
}

function howToGoOn(verdict: RefusedMessage): string {
  const commands = commandsFor(verdict).map((command) => `\`execgraph ${command}\``);
  return `${CHANGES[verdict.remedy]}, then use ${commands.join(' and ')}.`;
}

function afterRefusal(task: Task, work: Work, verdict: RefusedMessage): Work {
  const refusal = refusalText(verdict);
  const stop = gate('blocked', `${refusal}\n${howToGoOn(verdict)}`);
  if (verdict.remedy !== 'implementer') return halted(work, stop, { kind: 'verify' });
  // Work that comes from an earlier run straight to its landing was reviewed there.
  const landsAgain =
    (verdict.syncedFrom ?? verdict.landsAgainIn) !== undefined && work.next.kind === 'land' && !work.messageAccepted;
  // After a `retry` the message is judged first, since the graph may now give one.
  if (work.tried.filter((one) => one === 'reword').length >= MAX_ROUNDS) return halted(work, stop, { kind: 'verify' });
  const step = implement({ kind: 'reword', refusal, then: landsAgain ? 'land' : 'verify' });
  return callAgain(task, { ...work, tried: [...work.tried, 'reword'], roundChangedFiles: false }, step, refusal);
}

/** Before the checks and reviews. A setup that fails is left to the checks, which find out whose fault that is. */
export function afterMessageCheck(task: Task, work: Work, verdict: MessageVerdict): Work {
  if (verdict.kind === 'refused') return afterRefusal(task, work, verdict);
  if (verdict.kind === 'setup_failed') return work;
  return { ...work, messageAccepted: verdict.commit, tried: work.tried.filter((one) => one !== 'reword') };
}

/** Here nothing comes later, so a message that was not judged stops the landing. */
export const afterLandingMessage = (task: Task, work: Work, verdict: MessageVerdict): Work =>
  verdict.kind === 'setup_failed'
    ? halted(work, gate('blocked', failureText(verdict.failure)), { kind: 'verify' })
    : afterMessageCheck(task, work, verdict);
