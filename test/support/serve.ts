// `execgraph serve` on a site, and plain requests to it.
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { exec, type Site } from './cli';
import { beforeRemoval } from './repo';

export async function serve(site: Site, flags: string[] = [], program = site.program) {
  const serving = exec(process.execPath, [program, 'serve', '--json', ...flags], {
    cwd: site.repo.root,
    env: site.env,
  });
  const stop = () => (serving.child.kill(), serving);
  beforeRemoval(stop);
  const url = await new Promise<string>((resolve, reject) => {
    let printed = '';
    serving.child.stdout.on(
      'data',
      (more) => /"url"[^]*\}\n/.test((printed += more)) && resolve(JSON.parse(printed).url),
    );
    serving.then(({ stderr }) => reject(new Error(stderr)), reject);
  });
  const { origin, port, hash } = new URL(url);
  const token = hash.replace('#token=', '');
  const send = (method: string, path: string, body?: unknown, headers: Record<string, string> = {}) =>
    new Promise<{ status: number; headers: any; text: string }>((resolve, reject) => {
      request(
        origin + path,
        { method, agent: false, headers: { authorization: `Bearer ${token}`, ...headers } },
        async (response) =>
          resolve({ status: response.statusCode, headers: response.headers, text: await text(response) }),
      )
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
  return {
    ...{ url, origin, port, token, stop },
    get: (path: string, headers?: Record<string, string>) => send('GET', path, undefined, headers),
    post: (path: string, body?: unknown, headers?: Record<string, string>) => send('POST', path, body, headers),
  };
}

export type Server = Awaited<ReturnType<typeof serve>>;
