// An agent's settings, as the graph and the user's config write them.
import { z } from 'zod';
import { AGENT_NAMES, type AgentSpec, chainOf, MAX_FALLBACKS } from './model';
import { duration, listOf, optional, text } from './values';

export const agentSettings = z.strictObject({
  use: optional(z.enum(AGENT_NAMES), 'The kind of agent. Default: `command`, when a command is given.'),
  command: optional(
    z.union([text, z.array(z.string()).min(1)]),
    'The program and its arguments. One string runs through `sh -c`.',
  ),
  models: optional(
    z.strictObject({ fast: text.optional(), standard: text.optional(), capable: text.optional() }),
    'The model for each tier.',
  ),
  args: listOf(z.string(), 'More arguments for the program.'),
  env: optional(z.record(z.string(), z.string()), 'More environment variables for the program.'),
  silence: optional(duration, 'How long it may print nothing, such as `10m`.'),
  get fallback(): z.ZodOptional<z.ZodType<AgentSpec>> {
    return optional(agentSchema, 'The agent that takes its calls at a limit, in an outage, or when it has no credit.');
  },
});

export const programOf = (command: string | string[]): string[] =>
  typeof command === 'string' ? ['sh', '-c', command] : command;

export const agentSchema: z.ZodType<AgentSpec> = z
  .union([z.enum(AGENT_NAMES), agentSettings])
  .transform((written, context): AgentSpec => {
    const { use, command, ...rest } = typeof written === 'string' ? { use: written, command: undefined } : written;
    if (command === undefined && (use === undefined || use === 'command' || use === 'acp')) {
      const message = use
        ? `needs a command, as in { use: ${use}, command: [my-agent] }.`
        : 'needs "use" or "command".';
      context.addIssue({ code: 'custom', message });
    }
    const spec = { use: use ?? 'command', ...(command && { command: programOf(command) }), ...rest };
    if (chainOf(spec).length > 1 + MAX_FALLBACKS)
      context.addIssue({ code: 'custom', message: `has more than ${MAX_FALLBACKS} fallbacks. Remove the last.` });
    return spec;
  });

export const agentsSchema = z.strictObject({
  implementer: optional(agentSchema, 'Does the work. Default: the first supported agent on PATH.'),
  reviewer: optional(agentSchema, "Reviews it. Default: the implementer's agent, in a fresh conversation."),
  planner: optional(agentSchema, "Proposes a graph for `draft` and `refine`. Default: the implementer's agent."),
});
