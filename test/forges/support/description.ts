// Serves routes, and holds each request and each reply to an OpenAPI description.
import { createRequire } from 'node:module';
import type { Incoming, Outgoing } from './front';
import { installed } from './programs';
import { PAGE_SIZE } from './types';

export const library = (name: string) => createRequire(installed('descriptions', 'package.json'))(name);

export interface Asked {
  /** Those of the path and of the query. */
  params: any;
  body: any;
  url: URL;
}

/** By method and path as the description has them, such as `GET /repos/{owner}/{repo}`. */
export type Routes = Record<string, (asked: Asked) => Outgoing>;

const BLANKS = { uri: 'https://example.com/', 'date-time': '2024-01-01T00:00:00Z', email: 'someone@example.com' };

/** The page that was asked for, and the header that links to the next. */
export function paged<T>({ params, url }: Asked, items: T[]): { page: T[]; headers: Record<string, string> } {
  const [number, size] = [params.page ?? 1, Math.min(PAGE_SIZE, params.per_page ?? PAGE_SIZE)];
  const next = new URL(url);
  next.searchParams.set('page', String(number + 1));
  const headers = number * size < items.length ? { link: `<${next}>; rel="next"` } : {};
  return { page: items.slice((number - 1) * size, number * size), headers };
}

/** OpenAPI 3.0 allows `nullable` beside `allOf` and `enum`, where Ajv does not take it as meant. */
function withNulls(schema: any): any {
  if (Array.isArray(schema)) return schema.map(withNulls);
  if (typeof schema !== 'object' || schema === null) return schema;
  const { nullable, discriminator: _, ...rest } = schema;
  const inner = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, withNulls(value)]));
  return nullable === true ? { anyOf: [inner, { type: 'null' }] } : inner;
}

export function described(document: any, routes: Routes): (request: Incoming) => Outgoing {
  const Ajv = library('ajv');
  const options = { strict: false, logger: false, validateSchema: false, inlineRefs: false };
  const [exact, coercing] = [new Ajv(options), new Ajv({ ...options, coerceTypes: true })];
  const components = { components: { schemas: withNulls(document.components.schemas) } };
  for (const ajv of [exact, coercing]) library('ajv-formats')(ajv).addSchema(components, 'api');
  const compiled = new Map<string, any>();

  const resolved = (node: any) =>
    node?.$ref ? resolved(node.$ref.split('/').reduce((inner, key) => inner[key], { '#': document })) : node;

  function check(ajv: any, what: string, schema: any, value: unknown): void {
    const source = JSON.stringify(withNulls(schema)).replaceAll('"#/', '"api#/');
    if (!compiled.has(what)) compiled.set(what, ajv.compile(JSON.parse(source)));
    const validate = compiled.get(what);
    if (!validate(value))
      throw new Error(`${what} does not follow the description: ${ajv.errorsText(validate.errors)}`);
  }

  /** Adds the required fields that the mock has no use for, and refuses a field that the description lacks. */
  function whole(node: any, value: any, place: string): any {
    const schema = resolved(node);
    if (value === null || (value === undefined && schema.nullable)) return null;
    const [choice] = schema.anyOf ?? schema.oneOf ?? schema.allOf ?? [];
    if (choice && !schema.properties) return whole(choice, value, place);
    if (schema.type === 'array') return (value ?? []).map((item) => whole(schema.items, item, place));
    if (schema.properties) {
      const given = Object.keys(value ?? {}).filter((name) => value[name] !== undefined);
      const fields = [...new Set([...given, ...(schema.required ?? [])])].map((name) => {
        if (!schema.properties[name]) throw new Error(`The description has no ${place}.${name}`);
        return [name, whole(schema.properties[name], value?.[name], `${place}.${name}`)];
      });
      return Object.fromEntries(fields);
    }
    const blank = { integer: 0, number: 0, boolean: false, object: {} }[schema.type] ?? BLANKS[schema.format] ?? '';
    return value ?? schema.enum?.[0] ?? blank;
  }

  function answer(route: string, inPath: Record<string, string>, request: Incoming): Outgoing {
    const [method, path] = route.split(' ');
    const operation = document.paths[path][method.toLowerCase()];
    const parameters = (operation.parameters ?? []).map(resolved);
    const params = { ...Object.fromEntries(request.url.searchParams), ...inPath };
    const properties = Object.fromEntries(parameters.map(({ name, schema }) => [name, schema]));
    const required = parameters.filter((one) => one.required).map(({ name }) => name);
    check(coercing, `The address of ${route}`, { properties, required, additionalProperties: false }, params);

    const sent = resolved(operation.requestBody)?.content['application/json'].schema;
    // This is what a client sends whose caller has died.
    if (sent && !request.body) return { status: 400, body: { message: 'The body is missing' } };
    const body = request.body ? JSON.parse(request.body) : undefined;
    if (sent) {
      if (!request.headers['content-type']?.startsWith('application/json')) throw new Error('The body has no type');
      check(exact, `The body of ${route}`, sent, body);
      whole(sent, body, 'body');
    }

    const reply = routes[route]({ params, body, url: request.url });
    const response = resolved(operation.responses[reply.status]);
    // Descriptions leave out the failures that any request can have.
    if (!response && reply.status !== 404) throw new Error(`The description has no ${reply.status} for ${route}`);
    const schema = response?.content?.['application/json']?.schema;
    if (!schema) return reply;
    const filled = whole(schema, reply.body, 'reply');
    check(exact, `The ${reply.status} of ${route}`, schema, filled);
    return { ...reply, body: filled };
  }

  return (request) => {
    for (const route of Object.keys(routes)) {
      const pattern = new RegExp(`^${route.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`);
      const found = pattern.exec(`${request.method} ${request.url.pathname}`);
      if (!found) continue;
      const inPath = Object.entries(found.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]);
      return answer(route, Object.fromEntries(inPath), request);
    }
    throw new Error('The mock has no such route');
  };
}
