// The graph file's keys. The descriptions go into the JSON Schema, and so into editors.
import { z } from 'zod';
import { agentSchema, agentsSchema } from './agent-schema';
import { type Autofix, type Check, type ManualCheck, type Review, type Setup, TIERS } from './model';
import { sandboxSchema } from './sandbox-schema';
import {
  duration,
  listOf,
  nodeId,
  optional,
  pattern,
  planPath,
  refuse,
  repositoryPath,
  resource,
  text,
  textOrPath,
  variables,
  withSetE,
} from './values';

export { parseYaml } from './conform';

const count = z.int().min(1);

export const notifySchema = text.describe('A shell command that gets the status on stdin when a run waits or ends.');

const check = z
  .union([
    text,
    z.strictObject({
      run: text.describe('A shell command. It passes by exiting 0.'),
      name: optional(text, 'A label. Default: the command.'),
      timeout: optional(duration, 'How long it may take, such as `10m`.'),
      stage: optional(z.int().min(0), 'Checks of one stage run together; a later stage only if the earlier passed.'),
      resources: listOf(resource, 'What it holds while it runs.'),
    }),
    z.strictObject({
      manual: text.describe('What a person must confirm.'),
      when: optional(
        z.enum(['landing', 'end']),
        "Before landing (default), or on the report's checklist at the `end`.",
      ),
    }),
  ])
  .transform((written): Check | ManualCheck => {
    if (typeof written === 'string') return { run: withSetE(written), name: written, resources: [] };
    if ('manual' in written) return { manual: written.manual, when: written.when ?? 'landing' };
    const { run, name = run, resources = [] } = written;
    return { ...written, run: withSetE(run), name, resources };
  });

const isSwitch = (value: string): boolean => /^(true|false|yes|no|on|off)$/i.test(value);

const autofix = z
  .union([
    text,
    z.strictObject({ run: text.describe('A shell command.'), timeout: optional(duration, 'How long it may take.') }),
  ])
  .transform((written, context): Autofix => {
    const { run, ...rest } = typeof written === 'string' ? { run: written } : written;
    if (isSwitch(run)) return refuse(context, run, 'is not a switch. List commands, such as [npx prettier --write .].');
    return { run: withSetE(run), ...rest };
  });

const messageCheck = text.transform((run, context) =>
  isSwitch(run)
    ? refuse(context, run, 'is not a switch. Give a command, such as npx commitlint --edit "$1".')
    : withSetE(run),
);

const verification = z.strictObject({
  required_checks: listOf(check, 'Shell commands, or checks with options. `[]` means unchecked, on purpose.'),
  autofix: listOf(autofix, "Commands, such as formatters, that run on an agent's work before it is committed."),
});

const setup = z
  .union([
    text,
    z.strictObject({
      run: text.describe('A shell command.'),
      inputs: listOf(repositoryPath, 'It is skipped while these files are absent, and run again when they change.'),
      timeout: optional(duration, 'How long it may take.'),
      resources: listOf(resource, 'What it holds while it runs.'),
    }),
  ])
  .transform((written): Setup => {
    const { run, ...rest } = typeof written === 'string' ? { run: written } : written;
    return { run: withSetE(run), inputs: [], ...rest };
  });

const BUILT_IN_REVIEWS = ['spec', 'quality', 'combined', 'self'] as const;

const review = z
  .union([
    z.enum(BUILT_IN_REVIEWS),
    z.strictObject({ name: text.describe("The specialist's name."), focus: text.describe('What it looks for.') }),
  ])
  .transform((written): Review =>
    typeof written === 'string' ? { kind: written, name: written } : { kind: 'specialist', ...written },
  );

const reviews = z
  .array(review)
  .refine((list) => new Set(list.map(({ name }) => name)).size === list.length, 'names one review twice.');

const always = z.boolean().refine(Boolean, 'can only be true: the plan is the authority.').optional();

export const nodeSchema = z.strictObject({
  title: optional(text, 'A label.'),
  source: optional(text, 'Where in the plan it came from.'),
  commit_message: optional(text, "Its commit's message. Default: the implementer proposes one."),
  state: optional(z.enum(['planned', 'done', 'cut']), 'Default: `planned`.'),
  depends_on: listOf(nodeId, 'The nodes that must be done first.'),
  assumed_order: listOf(nodeId, 'Those of `depends_on` that the plan did not state. It has no effect on a run.'),
  goal_condition: optional(text, 'What is true when it is done. Required.'),
  context_packet: optional(textOrPath, 'Background for the agent, or the path of a file that holds it.'),
  execution_contract: optional(textOrPath, 'Rules for the agent, or the path of a file that holds them.'),
  files: listOf(
    pattern,
    'Paths, folders and globs that it may write. None: anywhere, so it conflicts with all others.',
  ),
  reads: listOf(pattern, 'Paths whose content it relies on. It conflicts with their writers.'),
  resources: listOf(resource, 'Names of things that only one may hold at a time, such as a port.'),
  access: optional(z.enum(['write', 'read']), '`read` lands nothing, and answers questions. Default: `write`.'),
  questions: listOf(text, 'What a read node must answer, with evidence. Default: its goal.'),
  exclusive: optional(z.boolean(), 'Nothing else runs beside its agent or its checks.'),
  idempotent: optional(z.boolean(), '`false`: never started again without a person, and never run in parallel.'),
  lands_with: optional(nodeId, 'Another node: the two, and any between them, are worked and landed as one.'),
  acceptance: listOf(text, 'Conditions in prose, judged by the spec review.'),
  return_to_planning_if: listOf(text, 'Discoveries that must stop the work and go back to a person.'),
  verification: optional(verification, "The node's own checks."),
  estimate: optional(duration, 'How long it should take, such as `20m`. Estimates order the work.'),
  timeout: optional(duration, 'How long one call of its agent may take.'),
  tier: optional(z.enum(TIERS), "The implementer's model tier. Default: `standard`."),
  agent: optional(agentSchema, 'An implementer for this node alone.'),
  require_human_activation: optional(z.boolean(), 'Overrides the policy for this node.'),
  outcomes: optional(
    z.strictObject({
      success: z.enum(['done']).optional(),
      verification_failure: z.enum(['retry_or_block']).optional(),
      planning_conflict: z.enum(['return_to_planning']).optional(),
      scope_conflict: z.enum(['human_gate']).optional(),
    }),
    'Restates what follows each outcome. It cannot change that.',
  ),
});

/** Everything but the nodes, which are read one by one so that an error in one does not hide the others. */
export const settingsSchema = z.strictObject({
  $schema: optional(text, 'For editors.'),
  version: optional(
    z.number().refine((version) => version === 1, 'must be 1: no other is known.'),
    'The format: 1.',
  ),
  project: optional(
    z.strictObject({
      id: optional(text.max(100), "Names the project's runs. Default: the file's name."),
      outcome: optional(text, 'What the whole plan achieves.'),
      appetite: optional(text, 'How much time the plan is worth. A note for readers; `budget` sets a limit.'),
      source: optional(planPath, 'The path of the approved plan.'),
      source_hash: optional(text, 'The SHA-256 of the plan when it was imported. A change gets a warning.'),
      context: optional(textOrPath, 'Text for every agent, or the path of a file that holds it.'),
      boundary: listOf(pattern, 'Nothing outside these patterns lands.'),
      protect: listOf(pattern, 'Nothing inside these patterns lands.'),
    }),
    'What the plan is for, and where it may write.',
  ),
  authority: optional(
    z.strictObject({
      planning_source: optional(planPath, 'The same as `project.source`.'),
      graph_is_derived: always,
      graph_may_not_change_scope: always,
      graph_may_not_create_product_truth: always,
    }),
    'Restates that the plan is the authority.',
  ),
  execution_policy: optional(
    z.strictObject({
      max_active_groups: optional(
        count,
        'How many nodes may be active at once. Default: 1, or 5 once overlap is authorised.',
      ),
      require_human_activation: optional(z.boolean(), 'Whether each node waits for `activate`. Default: true.'),
      parallel_execution: optional(
        z.enum(['explicit_only', 'allowed', 'never']),
        'Whether independent nodes may overlap. Default: `explicit_only`.',
      ),
      reviews: optional(reviews, 'The reviews of each node. Default: `[spec, quality]`.'),
      scope: optional(z.enum(['gate', 'report']), "What a write outside a node's files gets. Default: `gate`."),
      max_fix_rounds: optional(z.int().min(0), 'Fix rounds for each node. Default: 3.'),
      final_fix_rounds: optional(
        z.int().min(0),
        'How often the run may mend, unasked, what its final checks and review find. Default: 0.',
      ),
      max_concurrent_checks: optional(count, 'How many checks may run at once on one host.'),
      budget: optional(
        z.strictObject({ usd: z.number().positive().optional(), tokens: count.optional() }),
        'What the run may spend before it asks.',
      ),
    }),
    'How the run proceeds.',
  ),
  agents: optional(agentsSchema, 'Who does the work.'),
  notify: notifySchema.optional(),
  sandbox: sandboxSchema.optional(),
  workspace: optional(
    z.strictObject({
      setup: listOf(setup, 'Commands that prepare a workspace, such as `npm ci`.'),
      copy: listOf(repositoryPath, 'Ignored files to bring from the checkout. They are never committed.'),
      env: optional(
        variables,
        'Variables for agents, checks and setup. `${NAME}` stands for the value that a job would get.',
      ),
    }),
    'What a fresh clone lacks.',
  ),
  verification: optional(verification, 'Whole-tree checks. They guard every landing, and the end of the run.'),
  commits: optional(
    z.strictObject({
      check: optional(messageCheck, "A shell command that gets a message's file as `$1`, and accepts it by exiting 0."),
      signoff: optional(z.boolean(), 'Whether each commit gets `Signed-off-by` with your git identity.'),
    }),
    'What the messages of commits must be like.',
  ),
  nodes: z.unknown().optional(),
  edges: listOf(
    z.strictObject({ from: nodeId, to: nodeId, reason: text.optional() }),
    'Another way to say that `to` depends on `from`.',
  ),
  runtime_state: optional(
    z.strictObject({
      active: z.array(nodeId).optional(),
      ready: z.array(nodeId).optional(),
      blocked: z.array(nodeId).optional(),
      done: z.array(nodeId).optional(),
      cut: z.array(nodeId).optional(),
    }),
    'Another way to say which nodes are done or cut.',
  ),
});

export type WrittenSettings = z.output<typeof settingsSchema>;
export type WrittenNode = z.output<typeof nodeSchema>;
