// What a scenario is, and the parts that scenarios are made of.
import { awaiting, type Script, type Step, type Trial } from '../../support/cli';

/**
 * A run that a released build starts and leaves, and that the current build finishes. Its jobs are named `a` for an
 * implementer, `a:spec` for a reviewer, and as given to `logged` for a check or a setup. Their order is not compared.
 */
export interface Scenario {
  /** The run's id. */
  id: string;
  /** Completes "a run left …". */
  name: string;
  graph: any;
  script?: Script;
  flags?: string[];
  /** What a person does with the released build, once the run has started. */
  prepare?: (trial: Trial) => Promise<unknown>;
  /** Where the released build leaves the run, such as `waiting, a blocked, gate a/1 question`. */
  leftAt: string;
  /** What a person does with the current build. It returns the run to follow, if that is a new one. */
  resume?: (trial: Trial) => Promise<string | void>;
  jobs: {
    /** Ended before the upgrade. */
    before?: string[];
    /** Alive during the upgrade. They wait for the latch `GO`, which opens after `resume`. */
    during?: string[];
    /** Started by the current build. */
    after?: string[];
  };
  /** How the run ends. Default: done. */
  endsAs?: string;
  /** The branch's commits, oldest first: each one's node, and the text of every file that it changes. */
  commits: [node: string, files: Record<string, string>][];
  /** Further assertions, once the run has ended. */
  verify?: (trial: Trial, status: { left: any; ended: any }) => void;
}

export const GO = 'go';
/** The latch of a job that only the run can end. It opens when the tests clean up. */
export const NEVER = 'never';

/** An agent call that does the usual, and ends only once the latch opens. */
export const heldCall: Step = { usual: true, waitFor: GO };
export const HOLD = awaiting(GO);

/** A shell command that first logs its start, so that it is counted among the jobs. */
export const logged = (name: string, command = 'true') => `echo "$$ ${name}" >> '$DIR/commands'; ${command}`;

export const writes = (text: string): Step => ({ write: { 'a.txt': `${text}\n` } });

/** The commit of a node whose agent did the usual. */
export const usualCommit = (node: string): Scenario['commits'][number] => [node, { [`${node}.txt`]: node }];

/** A command waits for ever on a run that can't be replayed, and would start the services again after the tests. */
const COMMAND_LIMIT_MS = 100_000;

/** Runs a command on the trial's run, which must succeed. */
export async function send(trial: Trial, command: string, ...args: string[]): Promise<void> {
  const running = trial.cli(command, ...args);
  const limit = setTimeout(() => running.child.kill(), COMMAND_LIMIT_MS);
  const { code, stderr } = await running.finally(() => clearTimeout(limit));
  if (code !== 0) throw new Error(`\`${command}\` failed, with exit code ${code}:\n${stderr}`);
}
