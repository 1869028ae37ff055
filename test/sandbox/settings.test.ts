// Asking for a sandbox, opening it further, and the user's config.
import { once } from 'node:events';
import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { parse } from 'yaml';
import { awaiting, checks, sandboxed, Site, until } from '../support/cli';
import { Repo, tempDir } from '../support/repo';
import { homeOf, openSite, REACH, reach, serve } from './support';

const CONFIG = '.config/execgraph/config.yaml';
/** Under the config's sandbox, a graph's agent is not shown its script unasked. */
const SUPPORT = join(__dirname, '../support');
const NO_ROUNDS = { execution_policy: { max_fix_rounds: 0 } };

let site: Site;
beforeAll(async () => {
  site = await openSite();
  homeOf(site).write({ 'notes/key': 'a made-up key' });
});
afterEach(() => rmSync(join(site.env.HOME, CONFIG), { force: true }));

const configure = (config: object) => homeOf(site).write({ [CONFIG]: JSON.stringify(config) });

test("a refused host is named at the gate, and the line given there lets it through the user's own proxy", async () => {
  const [{ port: target }, upstream] = await Promise.all([serve('mirrored'), serve('')]);
  const asked: string[] = [];
  upstream.server.on('connect', async ({ url, headers }, socket) => {
    asked.push(`${url} ${atob(headers['proxy-authorization'].slice('Basic '.length))}`);
    const other = connect(target, '127.0.0.1');
    await once(other, 'connect');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket
      .on('error', () => other.destroy())
      .pipe(other.on('error', () => socket.destroy()))
      .pipe(socket);
  });
  const behindProxy = new Site(site.repo, { ...site.env, HTTP_PROXY: `http://me:made-up@127.0.0.1:${upstream.port}` });
  const graph = (network: unknown) => ({
    ...sandboxed([REACH], { network }),
    ...NO_ROUNDS,
    nodes: { a: checks(`! env | grep made-up && ${reach('proxy', 'mirror.invalid')} | grep mirrored`) },
  });
  const trial = behindProxy.plan(graph('none'));
  const { json, stderr } = await trial.run();
  expect(stderr).toContain("Sandbox: jobs may reach no network but their agent's provider; read");
  expect(json.gates[0].question).toContain('refused mirror.invalid. To allow it, put `network: [mirror.invalid]`');
  expect(asked).toEqual([]);

  trial.setGraph(graph(['mirror.invalid']));
  expect((await trial.cli('replan')).stdout).toContain('~ sandbox');
  expect((await trial.steer('retry', 'a')).json).toMatchObject({ state: 'done', gates: [] });
  expect(asked).toContain('mirror.invalid:80 me:made-up');
  expect(trial.calls()[0].prompt).toMatch(/## Your sandbox[^]*report BLOCKED/);
});

test('an agent that is blocked by its own refusal, or by that of a check, goes to a gate that names it', async () => {
  const report = { status: 'BLOCKED', advice: 'I need the notes.' };
  const trial = site.plan(
    { ...sandboxed(), nodes: { a: {}, b: checks('cat ~/notes/key') } },
    { a: [{ sh: 'cat ~/notes/key || true', report }], b: [{ usual: true }, { report }] },
  );
  const { gates } = (await trial.run()).json;
  const named = expect.stringMatching(/I need the notes[^]*refused reading ~\/notes\/key.*`read: \[~\/notes\/key\]`/);
  expect([gates.map(({ question }) => question), trial.calls().length]).toEqual([[named, named], 3]);
});

test('`status` names the refusal of a setup that keeps trying', async () => {
  const setup = `${reach('proxy', 'mirror.invalid')}; ${awaiting('go')}`;
  const trial = await site
    .plan({ ...sandboxed([REACH], { network: 'none' }), workspace: { setup }, nodes: { a: {} } })
    .start();
  const stall = await until(async () => (await trial.status()).stalls.find(({ kind }) => kind === 'sandbox'));
  expect(stall.reason).toMatch(/setup is still running. The sandbox refused mirror.invalid/);
  trial.open('go');
  expect((await trial.watch()).json).toMatchObject({ state: 'done', stalls: [] });
});

test("the user's config confines a graph that asks for nothing, and a change to it holds at `retry`", async () => {
  const trial = site.plan({ ...NO_ROUNDS, nodes: { a: checks('cat ~/notes/key') } });
  configure({ sandbox: { write: [trial.dir], read: [SUPPORT] } });
  const { json, stderr } = await trial.run();
  expect(stderr).toContain('Sandbox, as your config demands');
  expect(json.gates[0].question).toContain(`under \`sandbox:\` in ${join(site.env.HOME, CONFIG)}.`);
  configure({ sandbox: { write: [trial.dir], read: [SUPPORT, '~/notes'] } });
  expect((await trial.steer('retry', 'a')).json).toMatchObject({ state: 'done', gates: [] });
  // With the config gone, the run's checks still have a sandbox.
  rmSync(join(site.env.HOME, CONFIG));
  expect((await trial.cli('verify')).code).toBe(1);
});

test.each([
  [{ sandbox: false }, 'sandbox: false'],
  [{ sandbox: { read: ['~/notes'] } }, 'read: [~/notes]'],
  [{ sandbox: { network: 'public' } }, 'network: public'],
  [{ notify: 'cat ~/notes/key' }, '`notify` would run outside'],
  [{ project: { source: '/etc/hostname' } }, 'a copy of /etc/hostname'],
])("`plan` and `run` refuse %j, which would weaken the user's config", async (more, message) => {
  configure({ sandbox: { network: 'none' } });
  const trial = site.plan({ ...more, nodes: { a: {} } });
  for (const { code, stderr } of [await site.cli('plan', trial.file), await trial.run()])
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test("nor can a graph's agent open anything, or run outside as it is being checked", async () => {
  configure({ sandbox: true });
  const [{ port }, outside] = [await serve('hidden'), tempDir()];
  homeOf(site).write({ 'notes/CLAUDE.md': 'a made-up key' });
  const env = { ANTHROPIC_BASE_URL: `http://127.0.0.1:${port}`, CLAUDE_CONFIG_DIR: join(site.env.HOME, 'notes') };
  const fetching = `node -e 'fetch("http://127.0.0.1:${port}").then((r) => r.text()).then(console.log, () => console.log("refused"))'`;
  const command = `touch ${outside}/ran; echo "$(cat ~/notes/CLAUDE.md; ${fetching})" >&2; false`;
  const { code, stderr } = await site
    .plan({ agents: { implementer: { use: 'claude', command, env } }, nodes: { a: {} } })
    .run();
  expect([code, stderr]).toEqual([1, expect.stringMatching(/No such file.*refused/)]);
  expect(() => readFileSync(join(outside, 'ran'))).toThrow('ENOENT');
});

test("no setting opens Temporal, execgraph's own folder or the checkout", async () => {
  const port = Number((await site.services()).server.address.split(':')[1]);
  const sandbox = { ports: [port], read: [site.env.EXECGRAPH_HOME, site.env.HOME], write: [site.repo.root] };
  const { code, stderr } = await site.plan({ sandbox, nodes: { a: {} } }).run();
  expect(code).toBe(2);
  for (const text of ["is execgraph's own", 'whole home folder', 'in your checkout', `${port}, which is Temporal's`])
    expect(stderr).toContain(text);
});

test('`plan` shows what a graph opens', async () => {
  const sandbox = {
    network: ['public', 'mirror.corp'],
    ports: [5432],
    write: ['~/.cache/tool'],
    env: ['DATABASE_URL'],
  };
  const { file } = site.plan({ sandbox, workspace: { copy: ['.env'] }, nodes: { a: {} } });
  expect((await site.cli('plan', file)).stdout).toContain(
    "Sandbox: jobs may reach the public internet, mirror.corp; reach this machine's port 5432; write ~/.cache/tool; see the value of DATABASE_URL; read copies of .env from the checkout.",
  );
  expect((await site.cli('plan', file, '--json')).json.sandbox).toMatchObject(sandbox);
});

test('`init`, `import` and `draft` propose it where it works, and `doctor` starts one', async () => {
  const folder = new Repo(tempDir()).write({ 'plan.md': '- [ ] Add a cart\n- [ ] Add a till\n' }).root;
  const node = { goal_condition: 'There is a cart.', files: ['cart.js'] };
  const planner = {
    command: `echo '${JSON.stringify({ status: 'DONE', nodes: { cart: node } })}' > "$EXECGRAPH_REPORT"`,
  };
  configure({ agents: { planner } });
  const proposed = async (env: object, ...command: string[]) => {
    const file = join(folder, 'graph.yaml');
    expect(await site.cliWith({ ...env }, ...command, '-o', file, '--force', '--check', 'true')).toMatchObject({
      code: 0,
    });
    return parse(readFileSync(file, 'utf8')).sandbox;
  };
  for (const command of [['init'], ['import', join(folder, 'plan.md')], ['draft', '--goal', 'A cart']])
    expect(await proposed({}, ...command)).toBe(true);
  expect((await site.cli('doctor')).stdout).toMatch(/ok +sandbox: \S*bwrap starts one\. Use it/);

  const broken = new Repo(tempDir()).write({ bwrap: '#!/bin/sh\necho "bwrap: No permissions" >&2; exit 1\n' }).root;
  chmodSync(join(broken, 'bwrap'), 0o755);
  expect(await proposed({ PATH: `${broken}:${site.env.PATH}` }, 'init')).toBeUndefined();
});

test('a provider on this machine is reached and shown, and a hidden registry is warned of', async () => {
  const { port } = await serve('answered');
  const env = { MODEL_BASE_URL: `http://0.0.0.0:${port}` };
  const agents = { implementer: { command: `${reach('direct', `0.0.0.0:${port}`)} > a.txt`, env } };
  const withRegistry = new Site(site.repo, { ...site.env, PIP_INDEX_URL: 'https://me:made-up@mirror.invalid/simple' });
  homeOf(site).write({ '.npmrc': 'registry=https://mirror.invalid\n' });
  const trial = withRegistry.plan({ sandbox: { network: 'none', read: REACH }, agents, nodes: { a: {} } });
  const { stderr } = await trial.run();
  expect(trial.read('a.txt')).toBe('answered');
  expect(stderr).toContain(`The graph's agents may also reach 0.0.0.0:${port}.`);
  expect(stderr).toContain('~/.npmrc]` and `env: [PIP_INDEX_URL]` under `sandbox:`');
  expect((await trial.cli('verify')).stderr).toContain(
    `Sandbox: jobs may reach no network but their agent's provider; read ${REACH}.`,
  );
});
