// Who may use `execgraph serve`, and what it gives away. test/ui has the page itself.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { once } from 'node:events';
import { join } from 'node:path';
import { checks, Site, type Trial, until } from '../support/cli';
import { githubToken } from '../support/credentials';
import { tempDir } from '../support/repo';
import { serve, type Server } from '../support/serve';

let site: Site;
let server: Server;
let trial: Trial;
let gate: any;
let approval: object;

beforeAll(async () => {
  site = await Site.open();
  server = await serve(site);
  trial = site.plan(
    {
      notify: '{ echo "$EXECGRAPH_PAGE"; cat; } > $DIR/draft && mv $DIR/draft $DIR/$EXECGRAPH_EVENT',
      nodes: { a: checks('cat a.txt') },
    },
    { a: [{ write: { 'a.txt': `key = ${githubToken()}\n` }, sh: 'echo Said first.; seq 2500 >&2' }] },
  );
  [gate] = (await trial.run()).json.gates;
  approval = { do: 'decide', gate: gate.id, commit: gate.commit, action: 'approve' };
});

const on = (name: string, more = '') => `/api/${name}?run=${trial.id}&node=a${more}`;

test.each<[string, () => Record<string, string>, number]>([
  ['no token', () => ({ authorization: '' }), 401],
  ['another token', () => ({ authorization: `Bearer ${'x'.repeat(server.token.length)}` }), 401],
  ['a foreign Origin', () => ({ origin: 'http://example.com' }), 403],
  ['the Origin of another port', () => ({ origin: 'http://127.0.0.1:1' }), 403],
  ['an opaque Origin', () => ({ origin: 'null' }), 403],
  ['a foreign Host', () => ({ host: `example.com:${server.port}` }), 403],
  [
    'a foreign Host and its Origin',
    () => ({ host: 'localhost.example.com', origin: 'http://localhost.example.com' }),
    403,
  ],
])('a request with %s changes and reveals nothing', async (_, headers, status) => {
  const replies = await Promise.all([
    ...['home', 'run', 'node', 'change', 'jobs', 'log', 'none'].map((name) => server.get(on(name), headers())),
    ...['deed', 'ticket', 'token'].map((name) => server.post(on(name), approval, headers())),
  ]);
  expect(new Set(replies.map((reply) => reply.status))).toEqual(new Set([status]));
  expect(new Set(replies.map(({ text }) => text)).size).toBe(1);
  expect(replies[0].text).not.toMatch(new RegExp(`${trial.id}|${server.token}`));
  expect((await trial.status()).decisions).toEqual([]);
});

test("the page's files name nothing of the repository, and allow no other source", async () => {
  const { text, headers } = await server.get('/', { authorization: '' });
  expect(text).not.toMatch(/my repo|https?:/);
  expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect(headers['content-security-policy']).not.toContain('unsafe');
});

test("a tunnel's near end may have another port", async () => {
  expect((await server.get(on('run'), { host: 'localhost:9000', origin: 'http://localhost:9000' })).status).toBe(200);
});

test('a ticket is traded for the token once, and is no token itself', async () => {
  const headers = { authorization: `Bearer ${JSON.parse((await server.post('/api/ticket')).text).ticket}` };
  expect((await server.get(on('run'), headers)).status).toBe(401);
  expect(JSON.parse((await server.post('/api/token', undefined, headers)).text)).toEqual({ token: server.token });
  expect((await server.post('/api/token', undefined, headers)).status).toBe(401);
});

test('a credential is hidden in the diff and the logs, as by the commands', async () => {
  const jobs = JSON.parse((await server.get(on('jobs'))).text);
  const paths = [
    ...['home', 'run', 'node', 'change'].map((name) => on(name)),
    ...jobs.map(({ id }) => on('log', `&job=${encodeURIComponent(id)}`)),
  ];
  const texts = await Promise.all(paths.map(async (path) => (await server.get(path)).text));
  expect(texts.join()).not.toContain(githubToken());
  expect(JSON.parse(texts[3])).toMatchObject({ to: gate.commit, redacted: true });
  expect(texts.slice(4).join()).toContain('key = ');
});

test("an agent's words stay in its log, however much it printed on stderr", async () => {
  const { id } = JSON.parse((await server.get(on('jobs'))).text).find(({ kind }) => kind === 'implement');
  const { lines, omitted } = JSON.parse((await server.get(on('log', `&job=${encodeURIComponent(id)}`))).text);
  expect([lines.includes('Said first.'), lines.at(-1), omitted]).toEqual([true, '[stderr] 2500', 500]);
});

test('a notice links to the gate, with no token', async () => {
  await until(() => trial.lines('gate').length > 0);
  const [link, status] = trial.lines('gate');
  expect([link, JSON.parse(status).page]).toEqual(Array(2).fill(`${server.origin}/#/runs/${trial.id}/a`));
  expect(readFileSync(join(trial.dir, 'gate'), 'utf8')).not.toContain(server.token);
});

test("so does the gate's text in Temporal's UI", async () => {
  const { workflow_id } = await trial.status();
  const temporal = async (...args: string[]) =>
    (await site.temporal('workflow', ...args, '-w', workflow_id, '-o', 'json')).stdout;
  const link = `${server.origin}/#/runs/${trial.id}/a`;
  const details = await until(async () => {
    const text = await temporal('metadata');
    return text.includes(link) && text;
  });
  expect(details).not.toContain(server.token);
});

test('bad requests get a reason', async () => {
  const replies = await Promise.all([
    server.get('/api/run?run=..%2F..'),
    server.get(`/api/node?run=${trial.id}&node=b`),
    server.get(on('log', '&job=..%2F..')),
    server.post(on('deed'), { do: 'decide', gate: gate.id, action: 'approve' }),
    server.post(on('deed'), { ...approval, action: 'reject' }),
  ]);
  expect(replies.map(({ text }) => JSON.parse(text).error)).toEqual(
    ['There is no run', 'has no node "b"', 'not on this machine', 'malformed', 'needs a text'].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

test("a second serve gives the first one's address; a taken port and a run's own agent are refused", async () => {
  expect((await site.cli('serve', '--json')).json).toEqual({ url: server.url });
  const taken = createServer().listen(0, '127.0.0.1');
  await once(taken, 'listening');
  const refusals = await Promise.all([
    site.cli('serve', '--port', String((taken.address() as any).port)),
    site.cli('serve', '--port', 'http'),
    site.cliWith({ EXECGRAPH_NODE: 'a' }, 'serve'),
  ]).finally(() => taken.close());
  expect(refusals).toMatchObject(
    ['is in use', 'Give a number', 'EXECGRAPH_NODE'].map((text) => ({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(text),
    })),
  );
});

test('an approval is for the commit that it names, and for no other', async () => {
  for (const commit of ['0'.repeat(40), null]) {
    const refused = await server.post(on('deed'), { ...approval, commit });
    expect([refused.status, refused.text]).toEqual([409, expect.stringContaining('not what the page showed')]);
  }
  expect((await server.post(on('deed'), approval)).status).toBe(200);
  expect((await trial.watch()).json.decisions).toMatchObject([{ commit: gate.commit, by: 'Test <test@example.com>' }]);
  expect((await server.post(on('deed'), approval)).text).toContain('no longer open');
});

test("a shared run's pages each ask the remote once, however many nodes it has", async () => {
  const git = (...args: string[]) => execFileSync('git', args, { cwd: site.repo.root, env: site.env });
  const [remote, log] = [tempDir(), join(tempDir(), 'log')];
  git('init', '--quiet', '--bare', remote);
  git('remote', 'add', 'origin', remote);
  const shared = site.plan({ nodes: { a: {} } });
  expect((await shared.run('--remote', 'origin')).code).toBe(0);
  // Only this server counts its calls: the worker may still be making some.
  await server.stop();
  const counted = { GIT_CONFIG_GLOBAL: join(tempDir(), 'config') };
  git('config', '--file', counted.GIT_CONFIG_GLOBAL, 'remote.origin.uploadpack', `echo >> '${log}'; git-upload-pack`);
  server = await serve({ ...site, env: { ...site.env, ...counted } } as Site);
  const read = async (name: string) => {
    writeFileSync(log, '');
    const page = JSON.parse((await server.get(`/api/${name}?run=${shared.id}&node=a`)).text);
    expect([name, readFileSync(log, 'utf8')]).toEqual([name, '\n']);
    return page;
  };
  expect((await read('home')).runs[0]).toMatchObject({ run: shared.id, state: 'done' });
  expect((await read('run')).nodes[0].calls).toHaveLength(1);
  expect((await read('node')).evidence.calls).toHaveLength(1);
});
