import { z } from 'zod';
import { MAX_NODES } from './load';
import { nodeSchema, settingsSchema } from './schema';

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** Adds what `conform` accepts, or an editor would flag it: blanks, numbers for text, one item for a list. */
function widen(schema: JsonSchema): JsonSchema {
  const { description, ...rest } = schema;
  const inner = (child: unknown): JsonSchema => widen(child as JsonSchema);
  if (rest.anyOf) rest.anyOf = rest.anyOf.flatMap((option) => inner(option).anyOf ?? [inner(option)]);
  if (typeof rest.additionalProperties === 'object') rest.additionalProperties = inner(rest.additionalProperties);
  if (rest.definitions) {
    const entries = Object.entries(rest.definitions).map(([name, child]) => [name, inner(child)] as const);
    rest.definitions = Object.fromEntries(entries);
  }
  if (rest.properties) {
    const entries = Object.entries(rest.properties).map(
      ([key, child]) => [key, rest.required?.includes(key) ? inner(child) : orBlank(inner(child))] as const,
    );
    rest.properties = Object.fromEntries(entries);
  }
  if (rest.type === 'array') {
    const items = inner(rest.items);
    return { description, anyOf: [{ ...rest, items }, items] };
  }
  if (rest.type === 'string' && !rest.enum) return { description, ...rest, type: ['string', 'number', 'boolean'] };
  return { description, ...rest };
}

function orBlank({ description, ...schema }: JsonSchema): JsonSchema {
  if (schema.type && !schema.enum) return { description, ...schema, type: [...[schema.type].flat(), 'null'] };
  return { description, anyOf: [...(schema.anyOf ?? [schema]), { type: 'null' }] };
}

/** What `npm run schema` writes to schema/execution-graph.schema.json. */
export function jsonSchemaText(): string {
  const goal = nodeSchema.shape.goal_condition;
  const node = nodeSchema.extend({ goal_condition: goal.unwrap().describe(goal.description!) });
  const nodes = z
    .record(z.string(), node)
    .meta({ description: 'The work, by id.', minProperties: 1, maxProperties: MAX_NODES });
  const schema = z.toJSONSchema(settingsSchema.extend({ nodes }), { io: 'input', target: 'draft-7' });
  return `${JSON.stringify({ title: 'Execution graph', ...widen(schema), patternProperties: { '^x-': {} } }, null, 2)}\n`;
}
