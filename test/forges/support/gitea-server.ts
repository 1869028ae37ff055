// The real Gitea, offline, on SQLite and loopback.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { until } from '../../support/cli';
import { noise } from '../../support/credentials';
import { beforeRemoval, tempDir } from '../../support/repo';
import { installed } from './programs';
import { PAGE_SIZE, USERS } from './types';

export const PASSWORD = noise('password', 16);

export interface GiteaServer {
  url: string;
  /** A request by that user, which must work. */
  api(user: string, method: string, path: string, body?: object): Promise<any>;
  /** Every page. */
  list(path: string): Promise<any[]>;
  stop(): Promise<void>;
}

async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

const settings = (port: number, publicUrl: string) => `
RUN_USER = ${userInfo().username}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${publicUrl}/
PUBLIC_URL_DETECTION = legacy
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = ${PAGE_SIZE}
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[git.config]
core.fsync = none
[log]
LEVEL = error
`;

export async function startGiteaServer(publicUrl: string): Promise<GiteaServer> {
  const [folder, port, program] = [tempDir(), await freePort(), installed('bin/gitea')];
  const url = `http://127.0.0.1:${port}`;
  mkdirSync(join(folder, 'custom/conf'), { recursive: true });
  writeFileSync(join(folder, 'custom/conf/app.ini'), settings(port, publicUrl));
  const PATH = [installed('bin'), '/usr/bin', '/bin'].join(delimiter);
  const env = {
    PATH,
    HOME: folder,
    USER: userInfo().username,
    GITEA_WORK_DIR: folder,
    GITEA_CUSTOM: join(folder, 'custom'),
  };

  const child = spawn(program, ['web'], { cwd: folder, env, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const exited = once(child, 'exit');
  const stop = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  beforeRemoval(stop);
  await until(() => {
    if (child.exitCode !== null) throw new Error(`Gitea did not start:\n${output}`);
    return fetch(`${url}/api/v1/version`).then(
      ({ ok }) => ok,
      () => false,
    );
  });

  const api: GiteaServer['api'] = async (user, method, path, body) => {
    // A test that waits for git holds up this process, and Gitea may close an idle connection meanwhile.
    const headers = {
      authorization: `Basic ${btoa(`${user}:${PASSWORD}`)}`,
      'content-type': 'application/json',
      connection: 'close',
    };
    const reply = await fetch(`${url}/api/v1/${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await reply.text();
    if (!reply.ok)
      throw Object.assign(new Error(`${method} ${path}: ${reply.status} ${text}`), { status: reply.status });
    return text ? JSON.parse(text) : undefined;
  };
  const list = async (path: string, page = 1) => {
    const items = await api(USERS.first, 'GET', `${path}${path.includes('?') ? '&' : '?'}page=${page}`);
    return items.length > 0 ? [...items, ...(await list(path, page + 1))] : [];
  };

  const admin = ['--username', 'keeper', '--password', PASSWORD, '--email', 'keeper@example.com', '--admin'];
  await promisify(execFile)(program, ['admin', 'user', 'create', ...admin, '--must-change-password=false'], { env });
  for (const username of Object.values(USERS)) {
    const user = { username, email: `${username}@example.com`, password: PASSWORD, must_change_password: false };
    await api('keeper', 'POST', 'admin/users', user);
  }
  return { url, api, list, stop };
}
