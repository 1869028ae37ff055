// Requests to GitHub, through `gh api`.
import type { z } from 'zod';
import { type JsonObject, listAt, textAt, tryParseJson, valueAt } from '../text/json';
import { type Context, once, type Program, runClient } from './client';
import { refusal } from './replies';
import { type Request, Rest, type Transport } from './rest';

export const GH: Program = { name: 'gh', home: 'https://cli.github.com' };

const NEEDS_LOGIN = 4;
/** Newer versions print no coloured log without it, and older ones refuse it. */
const ALLOW_COLOURS = '--allow-escape-sequences';
/** GraphQL fails with 200, and a type for each error. */
const STATUS_OF_ERROR: Record<string, number> = {
  RATE_LIMITED: 429,
  RATE_LIMIT: 429,
  FORBIDDEN: 403,
  INSUFFICIENT_SCOPES: 403,
  NOT_FOUND: 404,
  INTERNAL: 500,
  SERVICE_UNAVAILABLE: 503,
};

export type Graphql = <T>(query: string, variables: JsonObject, shape: z.ZodType<T>) => Promise<T>;

export async function ghHasLogin(context: Context): Promise<boolean> {
  return (await runClient(GH, context, { args: ['auth', 'status', '--hostname', context.address.host] })).code === 0;
}

export function throughGh(context: Context): { rest: Rest; graphql: Graphql } {
  const { host } = context.address;
  const help = once(() => runClient(GH, context, { args: ['api', '--help'] }));
  const transport: Transport = {
    context,
    client: GH.name,
    login: `gh auth login --hostname ${host}`,
    headersOn: 'stdout',
    pageSize: 'per_page=100',
    lacksLogin: ({ code }) => code === NEEDS_LOGIN,
    async send({ method, path, body, writes, endsOnly }) {
      const args = ['api', '--hostname', host, '--include', '--method', method, ...(body ? ['--input', '-'] : [])];
      if (endsOnly && (await help()).stdout.includes(ALLOW_COLOURS)) args.push(ALLOW_COLOURS);
      return runClient(GH, context, { args: [...args, path], input: body && JSON.stringify(body), writes, endsOnly });
    },
  };
  const rest = new Rest(transport);

  const graphql: Graphql = async (query, variables, shape) => {
    const writes = query.startsWith('mutation');
    const request: Request = { method: 'POST', path: 'graphql', body: { query, variables }, writes };
    const reply = await rest.exchange(request);
    const json = tryParseJson(reply.body);
    const [error] = listAt(json, 'errors');
    if (error === undefined) return rest.read(request, shape, valueAt(json, 'data'));
    throw refusal(transport, 'POST graphql', { ...reply, status: STATUS_OF_ERROR[textAt(error, 'type') ?? ''] ?? 422 });
  };
  return { rest, graphql };
}
