// The real Gitea for the real tea, behind the same front as the mocks.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../../support/cli';
import { tempDir } from '../../support/repo';
import { startFront } from './front';
import { type GiteaServer, PASSWORD, startGiteaServer } from './gitea-server';
import { pathWith, setOrigin } from './programs';
import { type TestForge, type TestProject, USERS } from './types';

const STATES = { pending: 'pending', passed: 'success', failed: 'failure', other: 'skipped' };
const EVENTS = { changes_requested: 'REQUEST_CHANGES', commented: 'COMMENT', approved: 'APPROVED' };
const APART = /^<!-- execgraph reply to \w+:\d+:(\S+) -->\n.*\n\n/;

export interface TestGitea extends TestForge {
  url: string;
  server: GiteaServer;
  /** An environment in which tea has these logins. */
  envWith(logins: object[]): Promise<NodeJS.ProcessEnv>;
  tokenOf(user: string): Promise<string>;
}

async function newProject(
  { url, api, list }: GiteaServer,
  publicUrl: string,
  name: string,
  root: string,
): Promise<TestProject> {
  const { first, writer, stranger } = USERS;
  const repo = `repos/${first}/${name}`;
  const addressFor = (user: string) => `${url.replace('//', `//${user}:${PASSWORD}@`)}/${first}/${name}.git`;
  const remoteUrl = `${publicUrl}/${first}/${name}.git`;
  await api(first, 'POST', 'user/repos', { name, default_branch: 'main' });
  await api(first, 'PUT', `${repo}/collaborators/${writer}`, { permission: 'write' });
  setOrigin(root, remoteUrl, addressFor(first));
  // Gitea takes in a push in the background.
  await until(async () => !(await api(first, 'GET', repo)).empty);
  const orNothing = (status: number) => (error) => (error.status === status ? undefined : Promise.reject(error));

  return {
    remoteUrl,
    cloneUrl: addressFor(writer),
    async requests() {
      const pulls = await list(`${repo}/pulls?state=all`);
      return pulls
        .sort((a, b) => a.number - b.number)
        .map(({ number, html_url, merged, state, title, body, draft, base }) => {
          const named = { title: title.replace(/^WIP: /, ''), body, draft, base: base.ref };
          return { number, url: html_url, state: merged ? 'merged' : state, ...named };
        });
    },
    editBody: (number, body) => api(writer, 'PATCH', `${repo}/pulls/${number}`, { body }),
    setJob: (commit, { name, state, log }) =>
      api(writer, 'POST', `${repo}/statuses/${commit}`, { context: name, state: STATES[state], description: log }),
    review: (number, { by, verdict, body, comments }) =>
      api(USERS[by], 'POST', `${repo}/pulls/${number}/reviews`, {
        event: EVENTS[verdict],
        body,
        comments: comments.map(({ path, line, body }) => ({ path, new_position: line, body })),
      }),
    async said(number) {
      const all = await api(first, 'GET', `${repo}/issues/${number}/comments`);
      for (const { id, user } of await list(`${repo}/pulls/${number}/reviews`)) {
        if (user?.login === first)
          all.push(...(await api(first, 'GET', `${repo}/pulls/${number}/reviews/${id}/comments`)));
      }
      const own = all.filter(({ user }) => user.login === first).sort((a, b) => a.id - b.id);
      return own.map(({ body, path }) => {
        const [start, named] = APART.exec(body) ?? [];
        return start
          ? { body: body.slice(start.length), path: decodeURIComponent(named) }
          : { body, ...(path && { path }) };
      });
    },
    async merge(number, how = 'merge') {
      // It is refused while Gitea is still looking for conflicts.
      const merge = () => api(writer, 'POST', `${repo}/pulls/${number}/merge`, { Do: how });
      const isEarly = (error) => (/try again|out of date/i.test(error.message) ? false : Promise.reject(error));
      await until(() => merge().then(() => true, isEarly));
    },
    close: (number) => api(writer, 'PATCH', `${repo}/pulls/${number}`, { state: 'closed' }),
    protect: (branch) => api(first, 'POST', `${repo}/branch_protections`, { rule_name: branch, enable_push: false }),
    async tip(branch) {
      const refs = await api(first, 'GET', `${repo}/git/refs`).catch(orNothing(404));
      return refs?.find(({ ref }) => ref === `refs/heads/${branch}`)?.object.sha;
    },
    async requestFromFork(branch) {
      await api(stranger, 'POST', `${repo}/forks`, {});
      await api(stranger, 'POST', `${repo}/pulls`, {
        head: `${stranger}:${branch}`,
        base: 'main',
        title: 'From a fork',
      });
    },
  };
}

export async function startGitea(): Promise<TestGitea> {
  const front = await startFront(async ({ method, url, headers: { authorization = '' }, body }) => {
    const headers = { authorization, 'content-type': 'application/json', connection: 'close' };
    const reply = await fetch(server.url + url.pathname + url.search, {
      method,
      headers,
      body: body || undefined,
      redirect: 'manual',
    });
    const passed = [...reply.headers].filter(([name]) => /^(content-type|link|location|x-.*)$/.test(name));
    return { status: reply.status, headers: Object.fromEntries(passed), body: await reply.text() };
  });
  const server = await startGiteaServer(front.url);
  let count = 0;

  const tokenOf = async (user: string) =>
    (await server.api(user, 'POST', `users/${user}/tokens`, { name: `token-${++count}`, scopes: ['all'] })).sha1;
  async function envWith(logins: object[]) {
    const XDG_CONFIG_HOME = tempDir();
    mkdirSync(join(XDG_CONFIG_HOME, 'tea'));
    writeFileSync(join(XDG_CONFIG_HOME, 'tea/config.yml'), JSON.stringify({ logins }), { mode: 0o600 });
    return { PATH: await pathWith('tea', front.url, { XDG_CONFIG_HOME }) };
  }

  const token = await tokenOf(USERS.first);
  return {
    ...front,
    server,
    token,
    tokenOf,
    envWith,
    env: await envWith([{ name: 'test', url: front.url, token, user: USERS.first, ssh_host: '127.0.0.1' }]),
    loggedOutEnv: await envWith([]),
    newProject: (repoRoot) => newProject(server, front.url, `project-${++count}`, repoRoot),
    close: () => front.close().finally(server.stop),
  };
}
