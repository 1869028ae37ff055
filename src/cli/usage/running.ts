import { type Command, Option } from 'commander';
import { AGENT_NAMES } from '../../graph/model';
import { FORGE_NAMES } from '../../policy/pull/forge-facts';
import { addCap, define, defineOnRun, lazy } from './define';
import { withOverlapFlags } from './overlap';
import { addWatchFlags } from './reading';

/** The options of every command that starts a run. */
const starting = (command: Command): Command =>
  addWatchFlags(command)
    .addOption(new Option('--detach', 'start it and return, without watching').conflicts(['until', 'timeout']))
    .option('--id <id>', "the run's id, and the end of its branch's name")
    .addOption(new Option('--agent <name>', "the implementers' agent").choices(AGENT_NAMES))
    .option('--budget <cap>', 'dollars (40), tokens (20M-tokens), or both (40,20M-tokens)', addCap)
    .option('--sandbox', 'confine agents, checks and setup (Linux, with bubblewrap)')
    .option('--allow-red-base', 'go on if whole-tree checks already fail on the base');

/** The new run keeps the earlier one's flags, unless these say otherwise. */
const reworking = (command: Command): Command =>
  withOverlapFlags(starting(command))
    .option('--unattended', 'agents record the most reversible assumption rather than ask')
    .option('--no-unattended', 'agents may ask, although the earlier run was unattended');

const forgeOption = (): Option =>
  new Option('--forge <name>', "the pull request's forge (default: by the remote's address)").choices(FORGE_NAMES);

function pullRequestCommand(program: Command): void {
  const pr = defineOnRun(
    program,
    'pr',
    "Push a run's checked commits, and open or update its pull request",
    'pr',
    'pr --follow --unattended --budget 10',
  )
    .option('--remote <name>', 'the git remote (default: origin, or the only one)')
    .addOption(forgeOption())
    .option('--base <branch>', 'the branch to merge into (default: the one that the run started from)')
    .option('--head <branch>', "the branch to push to (default: that of the line of work's first run)")
    .option('--title <text>', "the request's title")
    .option('--draft', 'make it a draft, as an unfinished run does')
    .option('--dry-run', 'show what would be pushed and posted')
    .option('--follow', 'propose work for failed CI, reviews and conflicts, until it is merged or closed')
    .option('--unattended', "with --follow: do that work unasked, for three rounds (default: as the run's flag)")
    .option('--no-unattended', 'with --follow: always ask')
    .option('--budget <cap>', 'with --follow: a cap for all the runs that it starts', addCap);
  addWatchFlags(pr)
    .addOption(new Option('--detach', 'with --follow: return, without watching').conflicts(['until', 'timeout']))
    .addOption(
      new Option('--stop', 'stop following it').conflicts(['follow', 'dryRun', 'title', 'draft', 'base', 'head']),
    )
    .addOption(new Option('--step').hideHelp())
    .action(lazy(() => import('../commands/pr'), 'pr'));
}

export function runningCommands(program: Command): void {
  const run = define(
    program,
    'run [file]',
    'Start a run of a graph, then watch it',
    'run',
    'run shop.yaml --unattended --parallel 3 --budget 40',
  );
  withOverlapFlags(starting(run))
    .option('-y, --yes', 'activate every node; this answers no other gate, and authorises no overlap')
    .option('--unattended', 'as --yes, and agents record the most reversible assumption rather than ask')
    .option('--no-unattended', 'with --from: do not keep the --unattended of that run')
    .option('--base <ref>', "the commit to start from (default: the checkout's HEAD)")
    .option('--from <run>', "go on from an ended run's branch, without repeating its done nodes")
    .option('--remote <name>', 'share the run with the workers of other hosts, through this git remote')
    .option(
      '--host-timeout <duration>',
      'with --remote: how long a host may be silent before its nodes move (default: 2m)',
    )
    .option('--pr', 'open a pull request once it is done; the login is checked first')
    .option('--follow', 'with --pr: then answer its CI and reviews, as `pr --follow` does')
    .addOption(forgeOption())
    .action(lazy(() => import('../commands/run'), 'run'));

  starting(
    defineOnRun(
      program,
      'sync',
      "Land an ended run's commits again on a base that has moved",
      'sync --onto origin/main',
    ),
  )
    .option('--onto <ref>', "the new base (default: the checkout's HEAD)")
    .action(lazy(() => import('../commands/sync'), 'sync'));

  const followup = defineOnRun(
    program,
    'followup',
    'Add a node for your feedback, on top of what has landed',
    "followup -m 'Round totals to cents.'",
    "followup --node api -m 'Return 404 for a missing cart.'",
  )
    .requiredOption('-m, --message <text>', "your feedback, which becomes the node's goal")
    .option('--node <id>', 'the node that it is about, whose context and checks it gets');
  reworking(followup).action(lazy(() => import('../commands/rework'), 'followup'));

  const redo = defineOnRun(
    program,
    'redo <node>',
    "Rework a node's commit in its place, and land the later ones again",
    "redo schema -m 'Store prices as integers.'",
  )
    .option('-m, --message <text>', 'what is to change; not needed if you have changed the node in the graph')
    .option('--graph <file>', "the graph to take the node from (default: the run's own file)");
  reworking(redo).action(lazy(() => import('../commands/rework'), 'redo'));

  pullRequestCommand(program);
}
