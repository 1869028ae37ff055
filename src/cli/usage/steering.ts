import type { Command } from 'commander';
import type { Action } from '../../policy/status';
import type { GateFlags } from '../commands/decide';
import type { RunFlag } from '../flags';
import { addCap, defineOnRun, lazy } from './define';

const TARGET = '[node-or-gate]';

const decide = (action: Exclude<Action, 'activate'>) => async (target: string | undefined, flags: GateFlags) =>
  (await import('../commands/decide')).decide(action, target, flags);
const setPaused = (name: 'pause' | 'resume') => async (flags: RunFlag) =>
  (await import('../commands/pause')).setPaused(name, flags);

export function steeringCommands(program: Command): void {
  defineOnRun(
    program,
    'activate [nodes...]',
    'Let nodes start. Naming several lets just those overlap',
    'activate api ui',
    'activate --all',
  )
    .option('--all', 'every node; this authorises no overlap')
    .action(lazy(() => import('../commands/activate'), 'activate'));

  defineOnRun(
    program,
    'answer <node-or-gate> <text...>',
    "Answer an agent's question",
    "answer api 'Use PostgreSQL.'",
  ).action(async (target: string, words: string[], flags: GateFlags) =>
    decide('answer')(target, { ...flags, message: words.join(' ') }),
  );

  defineOnRun(
    program,
    `approve ${TARGET}`,
    'Say yes at a gate, for the commit that it shows',
    'approve api',
    'approve run/1 --budget 80',
  )
    .option('-m, --message <text>', 'a note for the record; at a proposal, also for its agent')
    .option('--budget <cap>', 'at a budget gate, the new cap', addCap)
    .action(decide('approve'));

  defineOnRun(
    program,
    `reject ${TARGET}`,
    'Say no at a gate, and send the work back',
    "reject api -m 'Leave the config alone.'",
  )
    .option('-m, --message <text>', 'what the agent is to change; only a proposal needs none')
    .action(decide('reject'));

  defineOnRun(
    program,
    `retry ${TARGET}`,
    'Try a blocked node again, with any edits made in its workspace',
    "retry api -m 'The port is free now.'",
  )
    .option('-m, --message <text>', 'what the agent should know')
    .action(decide('retry'));

  defineOnRun(
    program,
    'cut <node-or-gate>',
    'Drop a node from the run. Its work is kept, but does not land',
    'cut docs --keep-dependents',
  )
    .option('-m, --message <text>', 'why, for the record')
    .option('--keep-dependents', 'let the nodes that depend on it go on without it')
    .action(decide('cut'));

  defineOnRun(
    program,
    'tell <node-and-text...>',
    "Tell a node's agent something, also while it works",
    "tell api 'Use UTC everywhere.'",
    "tell --all 'Add no dependency.'",
  )
    .usage('[options] <node> <text...>')
    .option('--all', 'in place of a node: every working agent, and every later implementer and reviewer')
    .action(lazy(() => import('../commands/tell'), 'tell'));

  defineOnRun(
    program,
    'attach <node>',
    "Stop a node, and open its agent's conversation or a shell in its workspace",
    'attach api',
    'attach api --shell',
  )
    .option('--shell', 'a shell, also where there is a conversation')
    .option('--release', 'open nothing, and give back a node whose `attach` was killed')
    .action(lazy(() => import('../commands/attach'), 'attach'));

  defineOnRun(program, 'pause', 'Start nothing new. Active nodes go on to their end', 'pause').action(
    setPaused('pause'),
  );

  defineOnRun(program, 'resume', 'Let a paused run go on', 'resume').action(setPaused('resume'));

  defineOnRun(
    program,
    'cancel',
    "End the run: stop its agents, and keep what has landed and what hasn't",
    'cancel --run shop-1',
  )
    .option('--force', 'also if the workflow, the worker or the server is stuck')
    .action(lazy(() => import('../commands/cancel'), 'cancel'));

  defineOnRun(
    program,
    'replan [file]',
    'Carry a changed graph into the open run',
    'replan',
    'replan shop.yaml --dry-run',
  )
    .option('--dry-run', 'only show the difference')
    .action(lazy(() => import('../commands/replan'), 'replan'));
}
