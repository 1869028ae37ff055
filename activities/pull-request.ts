// The activity of a pull request's workflow. It runs each step as a process, since a step needs the user's own
// environment, for the forge's login and for the runs that it starts, and a worker serves many.
import { execFile } from 'node:child_process';
import { Context } from '@temporalio/activity';
import { packageFile, stateDir } from '../src/os/paths';
import { pauseOf } from '../src/policy/pull/next';
import { isFollowing, type Problem, type PullNext, type PullStep } from '../src/policy/pull/pull';
import { changeFollow, environmentKey, readPull } from '../src/store/pulls';
import type { Repository } from '../src/store/repository';
import { shellWord } from '../src/text/escape';
import { oneLine, tail } from '../src/text/excerpt';
import { textAt, tryParseJson } from '../src/text/json';
import { redactor } from '../src/text/redact';
import { callingWorkflow } from './attempt';

export interface PullActivities {
  pullStep(input: { line: string; step: PullStep }): Promise<PullNext>;
}

export interface PullHost {
  repo: Repository;
  environments: { of(key: string): NodeJS.ProcessEnv | undefined };
}

const STEP_LIMIT_MS = 60 * 60_000;
const HEARTBEAT_MS = 2000;

type Ending = { kind: 'next'; next: PullNext } | { kind: 'killed' } | { kind: 'failed'; output: string };

function runStep({ root }: Repository, env: NodeJS.ProcessEnv, input: object): Promise<Ending> {
  return new Promise((settle) => {
    const options = { cwd: root, env: { ...env, EXECGRAPH_HOME: stateDir() }, timeout: STEP_LIMIT_MS };
    const child = execFile(
      process.execPath,
      [packageFile('dist/cli.js'), 'pr', '--step'],
      options,
      (error, stdout, stderr) => {
        const next = tryParseJson(stdout);
        if (!error && textAt(next, 'kind')) settle({ kind: 'next', next: next as PullNext });
        else settle(error?.signal ? { kind: 'killed' } : { kind: 'failed', output: stderr || (error?.message ?? '') });
      },
    );
    child.stdin?.on('error', () => {}).end(JSON.stringify(input));
  });
}

export function createPullActivities({ repo, environments }: PullHost): PullActivities {
  async function step(line: string, workflowId: string, asked: PullStep): Promise<PullNext> {
    const pull = readPull(repo, line);
    if (!isFollowing(pull) || pull.follow.workflowId !== workflowId) return { kind: 'end' };
    const giveUp = async (facts: Omit<Problem, 'since'>): Promise<PullNext> => {
      const problem = { ...pull.follow.problem, ...facts, since: pull.follow.problem?.since ?? Date.now() };
      await changeFollow(repo, { line, workflowId }, (follow) => ({ ...follow, problem }));
      // A decision must not be dropped, so Temporal tries it again.
      if (asked.kind === 'decide') throw new Error(problem.reason);
      return { kind: 'wait', ms: pauseOf({ ...pull.follow, problem }, Date.now()) };
    };
    const env = environments.of(environmentKey(line));
    if (!env) {
      const advice = `Run \`execgraph watch --run ${shellWord(pull.run)}\` in a shell that has its logins.`;
      return giveUp({
        reason: `The pull request is not looked at, since its environment was lost with the worker. ${advice}`,
        lacksEnvironment: true,
      });
    }
    const ending = await runStep(repo, env, { line, workflowId, step: asked });
    if (ending.kind === 'next') return ending.next;
    if (ending.kind === 'killed') throw new Error('The step was killed.');
    return giveUp({
      reason: `A step for the pull request failed, and is tried again: ${tail(oneLine(redactor(env)(ending.output)), 1000)}`,
    });
  }

  return {
    async pullStep({ line, step: asked }) {
      const activity = Context.current();
      const heartbeat = setInterval(() => activity.heartbeat(), HEARTBEAT_MS);
      // A step that outlives this attempt holds the request's lock, so the next one waits for it.
      return Promise.race([step(line, callingWorkflow(), asked), activity.cancelled]).finally(() =>
        clearInterval(heartbeat),
      );
    },
  };
}
