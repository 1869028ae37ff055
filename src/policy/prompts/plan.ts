// What both of the planner's prompts say: how a graph is scheduled, and what each key does there.
import type { Graph } from '../../graph/model';
import { paragraphs } from '../../text/excerpt';
import { bullets, fenced, READ_ONLY, section } from './parts';

const MAX_PROBLEMS = 50;

export const PLANNER_ROLE = `You are the planner. Other coding agents will carry out a graph of tasks, called nodes, each in a fresh conversation, and several at once where the graph allows it. You only propose: a person reads the graph before anything runs. The current folder holds the repository at the commit that the work starts from, with no dependencies installed, so go by reading and run no check. ${READ_ONLY}`;

export const schedulingOf = (cap: number): string =>
  section(
    'How the graph is run',
    bullets([
      'Each node gets a workspace of its own, with all the work that has landed when it starts and nothing of the nodes that are still running. It lands as one commit, once its reviews, its own checks and the whole-tree checks pass. So each node must pass those with only its dependencies in place.',
      `A node starts when every node in its \`depends_on\`, and all that those depend on, has landed, and no running node conflicts with it. Up to ${cap} run at once, the longest remaining chain first.`,
      "Two nodes conflict if their `files` could match a common path, if one's `reads` could match the other's `files`, or if they share a name in `resources`. **A node that writes and lists no `files` conflicts with every other node.**",
      '**A conflict is not an order.** It keeps two nodes from running at the same time, and either may go first. Only `depends_on` puts one before the other.',
      'The speed-up is the sum of all estimates, divided by the time that this schedule takes. Long chains of edges, files that many nodes write, and wide patterns hold it down.',
    ]),
  );

export const EDGES = section(
  'Edges',
  'B truly depends on A if B cannot be written, or cannot pass the checks, until A has landed:',
  bullets([
    'B imports, calls, extends, configures, tests or documents something that A creates or changes: a file, a function, a type, a route, a table, a package, a fixture.',
    'B edits a file that A creates, renames or moves.',
    'B removes something that is in use until A has landed.',
    'B verifies, measures or cleans up after work of which A is a part.',
  ]),
  'These are no reason for an edge of your own: being listed later, belonging to a later phase or the same feature, being less important, or editing separate parts of a file that exists already. A shared file is a conflict, which `files` takes care of.',
  'A missing edge is far worse than a needless one: the agent starts without what it needs, and then invents it or fails. Settle each doubt by reading the code, and keep the edge if the doubt remains.',
);

export const FOOTPRINTS = section(
  'The other keys',
  bullets([
    '`files`: all that the node will create, change or delete, from the root of the repository. Include its tests, and the files that are easy to forget: an index or registry that must name the new code, a manifest, generated files, snapshots, translations. Look paths up, and name new ones as the repository would. Give exact paths: `src/api` or `src/api/**` conflicts with everything in that folder, so use a folder or a glob (`*`, `**`, `{a,b}`) only where the node has it to itself or really changes all of it. For a name that is not known yet, use a narrow glob such as `db/migrations/*_add_orders.sql`. A manifest implies its lock files. Never leave out a file to gain overlap: the two nodes would collide when they land. Give every writing node some, and for one that only verifies or tidies, those that it may have to fix.',
    '`reads`: only files that **another node writes** and whose content this node relies on. List the new files that its dependencies create for it. But an entry keeps this node apart from **every** node that writes that file, so if a node with no edge to this one writes it too, list it only where that change could break this node. An addition breaks nothing, and the checks run again on the combined tree. Leave out what it reads merely as background, and what is in its own `files`.',
    '`resources`: names for what two workspaces on one machine cannot use at once, such as `port-3000`, `test-database`, or `migration-sequence` where migrations are numbered. Build folders and installed packages are not shared. Most nodes need none.',
    '`verification.required_checks`: shell commands, run from the root, that exit 0 only once this node\'s work is right, such as the project\'s test runner on this node\'s test file. Use the tools and scripts that the repository has, or that this node or its dependencies add. They run as the user, so none may watch, serve, prompt, change tracked files, deploy or publish. A check may name a test file that you add to the node\'s `files`. Do not repeat a whole-tree check. What only a person can confirm is `{ "manual": "…", "when": "end" }`.',
    '`tier`: `fast` for mechanical edits, `standard` for most work, `capable` for design, concurrency, security or a change that much else rests on.',
    '`estimate`: the time that an agent needs, reviews included, with a unit: `5m` for a small edit, `15m` for a module with its tests, `45m` for a large one. Give every node an honest one, since estimates decide what starts first.',
  ]),
);

/** `isFixed`: the person gave them, so the planner may add none. */
export function wholeTreeOf(checks: string[], setup: Graph['workspace']['setup'], isFixed: boolean): string {
  const prepared = paragraphs(
    setup.length > 0
      ? `Each workspace is prepared with these, each once the manifest that it reads exists:\n${fenced(setup.map(({ run }) => run).join('\n'), 'sh')}`
      : 'No command prepares a workspace.',
    'You cannot change that preparation. If a check needs more than it and the machine give, say what in `assumptions`, and the person will add it.',
  );
  if (checks.length === 0) {
    return section(
      'Whole-tree checks',
      'None is known. If the repository has a command that builds or tests all of it, and that passes as it stands, give it in `whole_tree_checks`: it then guards every landing. Otherwise every writing node needs a check of its own.',
      prepared,
    );
  }
  return section(
    'Whole-tree checks',
    `These guard every landing. A run does not start unless they pass on its base:\n${fenced(checks.join('\n'), 'sh')}`,
    isFixed ? 'You can add none.' : '`whole_tree_checks` adds to them, if they miss a part of the repository.',
    prepared,
  );
}

export const IF_IMPOSSIBLE = 'If the job cannot be done at all, give the status `BLOCKED` and say why in `summary`.';

/** For a planner that remembers its report. One that starts fresh gets the first prompt and `report` too. */
export function retryPrompt(problems: string[], fresh?: { prompt: string; report?: string }): string {
  const more = problems.length > MAX_PROBLEMS && `There are ${problems.length - MAX_PROBLEMS} more.`;
  return paragraphs(
    fresh?.prompt ?? '# Plan, continued',
    section(
      'Your last report was refused',
      fresh?.report && fenced(fresh.report, 'json'),
      'Nothing of it was kept. These are its problems:',
      bullets([...problems.slice(0, MAX_PROBLEMS), more]),
      `Send the whole report again, with these put right. ${READ_ONLY}`,
    ),
  );
}
