import type { Command } from 'commander';
import type { GateFlags } from '../commands/decide';
import type { RunFlag } from '../flags';
import { addCap, defineOnRun } from './define';

const TARGET = '[node-or-gate]';
const decisions = (): Promise<typeof import('../commands/decide')> => import('../commands/decide');

export function steeringCommands(program: Command): void {
  defineOnRun(
    program,
    'activate [nodes...]',
    'Let nodes start. Naming several lets just those overlap',
    'activate api ui',
    'activate --all',
  )
    .option('--all', 'every node; this authorises no overlap')
    .action(async (nodes: string[], flags: RunFlag & { all?: boolean }) =>
      (await import('../commands/activate')).activate(nodes, flags),
    );

  defineOnRun(
    program,
    'answer <node-or-gate> <text...>',
    "Answer an agent's question",
    "answer api 'Use PostgreSQL.'",
  ).action(async (target: string, words: string[], flags: GateFlags) =>
    (await decisions()).decide('answer', target, { ...flags, message: words.join(' ') }),
  );

  defineOnRun(
    program,
    `approve ${TARGET}`,
    'Say yes at a gate, for the commit that it shows',
    'approve api',
    'approve run/1 --budget 80',
  )
    .option('-m, --message <text>', 'a note for the record')
    .option('--budget <cap>', 'at a budget gate, the new cap', addCap)
    .action(async (target: string | undefined, flags: GateFlags) =>
      (await decisions()).decide('approve', target, flags),
    );

  defineOnRun(
    program,
    `reject ${TARGET}`,
    'Say no at a gate, and send the work back',
    "reject api -m 'Leave the config alone.'",
  )
    .requiredOption('-m, --message <text>', 'what the agent is to change')
    .action(async (target: string | undefined, flags: GateFlags) =>
      (await decisions()).decide('reject', target, flags),
    );

  defineOnRun(
    program,
    `retry ${TARGET}`,
    'Try a blocked node again, with any edits made in its workspace',
    "retry api -m 'The port is free now.'",
  )
    .option('-m, --message <text>', 'what the agent should know')
    .action(async (target: string | undefined, flags: GateFlags) => (await decisions()).decide('retry', target, flags));

  defineOnRun(
    program,
    'cut <node-or-gate>',
    'Drop a node from the run. Its work is kept, but does not land',
    'cut docs --keep-dependents',
  )
    .option('-m, --message <text>', 'why, for the record')
    .option('--keep-dependents', 'let the nodes that depend on it go on without it')
    .action(async (target: string, flags: GateFlags) => (await decisions()).decide('cut', target, flags));

  defineOnRun(program, 'pause', 'Start nothing new. Active nodes go on to their end', 'pause').action(
    async (flags: RunFlag) => (await import('../commands/pause')).setPaused('pause', flags),
  );

  defineOnRun(program, 'resume', 'Let a paused run go on', 'resume').action(async (flags: RunFlag) =>
    (await import('../commands/pause')).setPaused('resume', flags),
  );

  defineOnRun(
    program,
    'cancel',
    "End the run: stop its agents, and keep what has landed and what hasn't",
    'cancel --run shop-1',
  ).action(async (flags: RunFlag) => (await import('../commands/cancel')).cancel(flags));

  defineOnRun(
    program,
    'replan [file]',
    'Carry a changed graph into the open run',
    'replan',
    'replan shop.yaml --dry-run',
  )
    .option('--dry-run', 'only show the difference')
    .action(async (file: string | undefined, flags: RunFlag & { dryRun?: boolean }) =>
      (await import('../commands/replan')).replan(file, flags),
    );
}
