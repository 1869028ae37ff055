// What a planner reports. Only the types are checked here: the graph's own loader judges the values.
import { z } from 'zod';
import { TIERS } from '../../graph/model';
import { quote } from '../../graph/problems';

const text = z.string();
const texts = z.array(text).optional();

const check = z.union([
  text,
  z.looseObject({
    run: text.optional(),
    name: text.optional(),
    timeout: text.optional(),
    stage: z.number().int().optional(),
    resources: texts,
    manual: text.optional(),
    when: z.enum(['landing', 'end']).optional(),
  }),
]);

/** In the order in which a drafted node is written. Loose, so that any other key is refused rather than dropped. */
const node = z.looseObject({
  title: text.optional(),
  source: text.optional(),
  state: z.enum(['planned', 'done', 'cut']).optional(),
  depends_on: texts,
  assumed_order: texts,
  lands_with: text.optional(),
  goal_condition: text.optional(),
  access: z.enum(['write', 'read']).optional(),
  questions: texts,
  files: texts,
  reads: texts,
  resources: texts,
  exclusive: z.boolean().optional(),
  idempotent: z.boolean().optional(),
  require_human_activation: z.boolean().optional(),
  acceptance: texts,
  return_to_planning_if: texts,
  verification: z.looseObject({ required_checks: z.array(check).optional() }).optional(),
  tier: z.enum(TIERS).optional(),
  estimate: text.optional(),
  commit_message: text.optional(),
  execution_contract: text.optional(),
  context_packet: text.optional(),
  reason: text.optional(),
});

export const planReport = z.object({
  status: z.enum(['DONE', 'BLOCKED']),
  summary: text.optional(),
  project: z.object({ id: text.optional(), outcome: text.optional(), context: text.optional() }).optional(),
  whole_tree_checks: texts,
  nodes: z.record(text, node, 'expected each node once, under its id').default({}),
  more: z.boolean().optional(),
  questions: z.array(z.union([text, z.object({ question: text, assumption: text.optional() })])).optional(),
  assumptions: texts,
});

export type PlanReport = z.infer<typeof planReport>;
export type ProposedNode = z.infer<typeof node>;
export type ProposedCheck = z.infer<typeof check>;

export const NODE_KEYS: readonly string[] = Object.keys(node.shape);

/** What code makes of a report: a value, or the problems that go back to the planner. */
export type Judged<Value> = { kind: 'valid'; value: Value } | { kind: 'invalid'; problems: string[] };

export const nodeProblem = (id: string, problem: string): string => `Node ${quote(id)}: ${problem}`;

const unknownIn = (value: object, known: readonly string[]): string[] =>
  Object.keys(value).filter((key) => !known.includes(key));

/** The keys that no planner may set, such as `agent`. */
export const forbiddenKeys = (proposed: ProposedNode): string[] => [
  ...unknownIn(proposed, NODE_KEYS),
  ...unknownIn(proposed.verification ?? {}, ['required_checks']).map((key) => `verification.${key}`),
];

/** A command that the planner proposes. `node` is null for a whole-tree check. */
export interface ProposedCommand {
  node: string | null;
  run: string;
}

export const commandsAmong = (id: string | null, checks: readonly ProposedCheck[] = []): ProposedCommand[] =>
  checks.flatMap((one) => {
    const run = typeof one === 'string' ? one : one.run;
    return run === undefined ? [] : [{ node: id, run }];
  });
