// Requests to GitLab, through `glab api`.
import { tmpdir } from 'node:os';
import { type Context, isInstalled, type Program, runClient } from './client';
import { Rest } from './rest';

export const GLAB: Program = { name: 'glab', home: 'https://gitlab.com/gitlab-org/cli' };

async function setting(context: Context, key: string, host: string): Promise<string> {
  if (host === 'gitlab.com' || !isInstalled(GLAB, context)) return '';
  const { code, stdout } = await runClient(GLAB, context, { args: ['config', 'get', key, '--host', host] });
  return code === 0 ? stdout.trim() : '';
}

/** A server on a port of its own is known to glab with that port, or else without it and with an `api_host`. */
async function knownAs(context: Context): Promise<string> {
  const { host, origin } = context.address;
  const port = origin && new URL(origin).port;
  return !port || (await setting(context, 'api_host', host)) ? host : `${host}:${port}`;
}

/** An https address starts with the sub-path that GitLab is served under, which looks like a group. */
async function projectPath(context: Context, host: string): Promise<string> {
  const { path, origin } = context.address;
  if (!origin || path.split('/').length < 3) return path;
  const folder =
    (await setting(context, 'subfolder', host)) || (await setting(context, 'api_host', host)).replace(/^[^/]*/, '');
  const prefix = `${folder.replace(/^\/+|\/+$/g, '')}/`;
  return path.startsWith(prefix) ? path.slice(prefix.length) : path;
}

export async function glabHasLogin(context: Context): Promise<boolean> {
  return (
    (await runClient(GLAB, context, { args: ['auth', 'status', '--hostname', await knownAs(context)] })).code === 0
  );
}

export async function throughGlab(context: Context): Promise<{ rest: Rest; project: string }> {
  const host = await knownAs(context);
  // `--hostname` takes no port. The variable does, but in a checkout glab goes by the remotes.
  const [hostFlags, where] =
    host === context.address.host
      ? [['--hostname', host], context]
      : [[], { ...context, cwd: tmpdir(), env: { ...context.env, GITLAB_HOST: host } }];
  const rest = new Rest({
    context,
    client: GLAB.name,
    login: `glab auth login --hostname ${host}`,
    headersOn: 'stdout',
    pageSize: 'per_page=100',
    lacksLogin: ({ stderr }) => /Unauthenticated|invalid_grant/.test(stderr),
    send({ method, path, body, writes, endsOnly }) {
      const input = body ? ['--input', '-', '--header', 'Content-Type: application/json'] : [];
      const args = ['api', ...hostFlags, '--include', '--method', method, ...input, path];
      return runClient(GLAB, where, { args, input: body && JSON.stringify(body), writes, endsOnly });
    },
  });
  return { rest, project: await projectPath(context, host) };
}
