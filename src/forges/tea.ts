// Requests to Gitea, through `tea api`.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { tryParseJson } from '../text/json';
import type { ForgeAddress } from './address';
import { type Context, type Ending, once, type Program, runClient } from './client';
import { ForgeError } from './errors';
import { type Asked, noLogin } from './replies';
import { type Request, Rest } from './rest';

export const TEA: Program = { name: 'tea', home: 'https://gitea.com/gitea/tea' };

const Login = z.object({ name: z.string(), url: z.string(), ssh_host: z.string().optional(), default: z.unknown() });

function serves({ host, path, origin }: ForgeAddress, url: string, sshHost = ''): boolean {
  if (!URL.canParse(url)) return false;
  const server = new URL(url);
  if (!origin) return [server.hostname, sshHost.replace(/:\d+$/, '').toLowerCase()].includes(host);
  return server.host === new URL(origin).host && `/${path}`.startsWith(server.pathname.replace(/\/*$/, '/'));
}

/** The flags that choose the login for this address. Left to itself, tea would fall back on that of another server. */
async function loginFlags(context: Context): Promise<string[] | undefined> {
  const { address, env } = context;
  const { stdout } = await runClient(TEA, context, { args: ['login', 'list', '--output', 'json'] });
  if (env.GITEA_TOKEN && serves(address, env.GITEA_INSTANCE_URL ?? '')) return [];
  const logins = Login.array().safeParse(tryParseJson(stdout)).data ?? [];
  const fitting = logins.filter(({ url, ssh_host }) => serves(address, url, ssh_host));
  const login = fitting.find((one) => String(one.default) === 'true') ?? fitting[0];
  return login && [`--login=${login.name}`];
}

export const teaHasLogin = async (context: Context): Promise<boolean> => (await loginFlags(context)) !== undefined;

/**
 * Version 0.12 takes no JSON, only texts, and one of them on stdin. That is the first, so that a tea whose caller dies
 * sends it empty, and the others wait in files. Each loses one newline at its end.
 */
async function sendFields(context: Context, args: string[], { path, body = {}, writes }: Request): Promise<Ending> {
  const [first, ...others] = Object.entries(body).filter((field): field is [string, string] => field[1] !== undefined);
  const cwd = await mkdtemp(join(tmpdir(), 'execgraph-tea-'));
  try {
    for (const [name, value] of others) await writeFile(join(cwd, name), `${value}\n`);
    const fields = [`--Field=${first?.[0]}=@-`, ...others.map(([name]) => `--Field=${name}=@${name}`)];
    const invocation = { args: [...args, ...fields, path], input: `${first?.[1]}\n`, writes };
    return await runClient(TEA, { ...context, cwd }, invocation);
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

/** Unless `takesJson`, a body may hold only texts, and its first field must be one that is harmless when empty. */
export function throughTea(inCheckout: Context): { rest: Rest; takesJson: () => Promise<boolean> } {
  // tea opens the checkout that it runs in with a git library of its own, which can't read them all.
  const context = { ...inCheckout, cwd: tmpdir() };
  const { host, origin = `https://${host}` } = context.address;
  const asked: Asked = { context, client: TEA.name, login: `tea login add --url ${origin}` };
  const help = once(() => runClient(TEA, context, { args: ['api', '--help'] }));
  const takesJson = async (): Promise<boolean> => (await help()).stdout.includes('--data');
  const login = once(async () => {
    const flags = await loginFlags(context);
    if (!flags) throw noLogin(asked);
    return flags;
  });

  async function send(request: Request): Promise<Ending> {
    const { method, path, body, writes, endsOnly } = request;
    const args = ['api', ...(await login()), '--include', `--method=${method}`];
    if (!body) return runClient(TEA, context, { args: [...args, path], endsOnly });
    if (!(await takesJson())) return sendFields(context, args, request);
    return runClient(TEA, context, { args: [...args, '--data=@-', path], input: JSON.stringify(body), writes });
  }

  const rest = new Rest({
    ...asked,
    headersOn: 'stderr',
    pageSize: 'limit=50',
    async send(request) {
      const ending = await send(request);
      if (ending.code === 0 || (await help()).stdout.includes('--include')) return ending;
      throw new ForgeError(
        { kind: 'no_client' },
        `This tea has no api command. Install 0.12 or later from ${TEA.home}.`,
      );
    },
  });
  return { rest, takesJson };
}
