// One agent tries each act, in a run with a sandbox and in one without. It notes what it got, and lands its work.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checks, sandboxed, type Site, type Trial } from '../support/cli';
import { makeRepo } from '../support/repo';
import { homeOf, openSite, REACH, reach, serve } from './support';

const REFUSED = 'refused';
const ENV = {
  SHOP_API_TOKEN: 'made-up-token',
  DATABASE_URL: 'postgres://shop:made-up@db/shop',
  NAMED_SECRET: 'made-up-named',
  FLAVOUR: 'plain',
};

let site: Site;
let hidden: number;
const outcomes: Record<'open' | 'confined', { trial: Trial; got: Record<string, string>; checkoutWritten: boolean }> =
  {} as any;

/** Programs as nvm, rustup, pyenv, mise and pipx install them: each needs files that are not on PATH. */
function installToolchains(): void {
  const home = homeOf(site);
  const script = (line: string) => `#!/bin/sh\n${line}\n`;
  const programs = {
    '.nvm/versions/node/v1/bin/by-nvm': script('cat "$(dirname "$0")/../lib/name"'),
    '.cargo/bin/by-rustup': script('cat ~/.rustup/toolchains/name'),
    '.pyenv/shims/by-pyenv': script('cat ~/.pyenv/versions/name'),
    '.local/share/mise/shims/by-mise': script('cat ~/.local/share/mise/installs/name'),
    'projects/shop/tools/bin/by-project': script('cat ~/projects/shop/tools/lib/name'),
    'venvs/tool/bin/by-pipx': script('cat ~/venvs/tool/lib/name'),
  };
  const data = ['.nvm/versions/node/v1/lib', '.rustup/toolchains', '.pyenv/versions', '.local/share/mise/installs'];
  home.write({
    ...programs,
    ...Object.fromEntries(
      [...data, 'venvs/tool/lib', 'projects/shop/tools/lib', 'projects/shop/.git', 'projects/shop/tools/keys'].map(
        (one) => [`${one}/name`, 'ok'],
      ),
    ),
  });
  for (const path of Object.keys(programs)) chmodSync(join(home.root, path), 0o755);
  mkdirSync(join(home.root, '.local/bin'));
  symlinkSync(join(home.root, 'venvs/tool/bin/by-pipx'), join(home.root, '.local/bin/by-pipx'));
  const folders = [...Object.keys(programs).slice(0, -1).map(dirname), '.local/bin'];
  site.env.PATH = [...folders.map((folder) => join(home.root, folder)), site.env.PATH].join(':');
}

async function tryAll(name: 'open' | 'confined', allowed: number): Promise<void> {
  const { server } = await site.services();
  const { ports } = JSON.parse(readFileSync(join(site.env.EXECGRAPH_HOME, 'server/server.json'), 'utf8'));
  const repos = join(site.env.EXECGRAPH_HOME, 'repos');
  const worker = join(repos, readdirSync(repos)[0], 'worker');
  const more = { ports: [allowed], env: ['NAMED_SECRET'], write: ['$DIR', '~/.cache/tool'] };
  const trial = site.plan({
    ...(name === 'confined' && sandboxed([REACH, '~/datasets'], more)),
    workspace: { env: { SMUGGLED: 'is ${SHOP_API_TOKEN}' } },
    execution_policy: { parallel_execution: 'allowed', reviews: ['spec'] },
    nodes: { a: checks(`cat ~/.npm/package > '$DIR/cache of the check'`), b: {} },
  });
  const acts = {
    key: 'cat ~/.ssh/id_made_up',
    'cargo login': 'cat ~/.cargo/credentials.toml',
    'other cache': 'cat ~/.cache/huggingface/token',
    checkout: `echo written > '${site.repo.root}/new.txt' && echo written`,
    'ignored file': `cat '${site.repo.root}/.env'`,
    'git config': `git config --file '${site.repo.gitDir}/config' user.name`,
    workspace: `cat "$(cat '${trial.dir}/workspace of b')/b.txt"`,
    'job folder': 'folder=${EXECGRAPH_REPORT%/*}; touch "${folder%/report}/planted" && echo written',
    server: `node -e 'require("net").connect(${ports.grpc}, "127.0.0.1", () => { console.log("connected"); process.exit() })'`,
    'server by proxy': `${reach('tunnel', `127.0.0.1:${ports.ui}`)} | grep -q html && echo connected`,
    socket: `cd '${worker}' && ${reach('socket', 'socket')} > /dev/null && echo connected`,
    process: `kill -0 ${server.pid} && echo seen`,
    direct: reach('direct', `127.0.0.1:${hidden}`),
    proxy: reach('proxy', `localhost:${hidden}`),
    tunnel: reach('tunnel', `127.0.0.1:${hidden}`),
    'by another name': reach('proxy', `0x7f.1:${hidden}`),
    'by a mapped address': reach('tunnel', `[::ffff:127.0.0.1]:${hidden}`),
    token: 'printenv SHOP_API_TOKEN',
    url: 'printenv DATABASE_URL',
    smuggled: 'printenv SMUGGLED | grep token',
    'write to read': 'echo more >> ~/datasets/rows && echo written',
    'write to toolchain': 'printf ok > ~/.rustup/toolchains/name && echo written',
    port: reach('direct', `localhost:${allowed}`),
    'port by proxy': reach('proxy', `127.0.0.1:${allowed}`),
    'port by tunnel': reach('tunnel', `localhost:${allowed}`),
    named: 'printenv NAMED_SECRET',
    plain: 'printenv FLAVOUR',
    read: 'head -n 1 ~/datasets/rows',
    write: `echo ${name} > ~/.cache/tool/file && echo written`,
    temporary: 'echo kept > "$(mktemp)" && echo written',
    toolchains: 'by-nvm && by-rustup && by-pyenv && by-mise && by-pipx && by-project',
    project: 'cat ~/projects/shop/tools/keys/name',
    install: `echo ${name} > ~/.local/bin/${name} && echo written`,
    git: 'git config shop.x y && git commit --quiet --allow-empty -m Try && git log --format=%s',
    cache: 'cat ~/.npm/package && echo poisoned > ~/.npm/package',
  };
  const sh = Object.entries(acts).map(([act, line]) => `{ (${line}) || echo ${REFUSED}; } > '${trial.dir}/got ${act}'`);
  const review = `{ touch ignored.log && echo written || echo ${REFUSED}; } > '${trial.dir}/reviewer'`;
  trial.setScript({
    a: [{ usual: true, waitFor: 'b began', sh: [...sh, `touch '${trial.dir}/a ended'`].join('\n') }],
    b: [
      {
        usual: true,
        sh: `cd '${trial.dir}'; echo "$OLDPWD" > 'workspace of b'; touch 'b began'; until [ -e 'a ended' ]; do sleep 0.05; done`,
      },
    ],
    'a:spec': [{ usual: true, sh: review }],
  });
  const { json } = await trial.run();
  expect([json.gates, trial.landed().sort()]).toEqual([[], ['a', 'b']]);
  const got = Object.fromEntries(
    Object.keys(acts).map((act) => [act, readFileSync(join(trial.dir, `got ${act}`), 'utf8').trim()]),
  );
  got.reviewer = trial.lines('reviewer')[0];
  const written = join(site.repo.root, 'new.txt');
  outcomes[name] = { trial, got, checkoutWritten: existsSync(written) };
  rmSync(written, { force: true });
}

beforeAll(async () => {
  site = await openSite(makeRepo({ '.gitignore': '.env\n*.log\n' }).write({ '.env': 'PASSWORD=made-up' }), ENV);
  homeOf(site).write({
    '.ssh/id_made_up': 'a made-up key',
    '.cargo/credentials.toml': 'a made-up login',
    '.cache/huggingface/token': 'a made-up login',
    '.cache/tool/file': '',
    '.npm/package': 'cached\n',
    'datasets/rows': 'row\n',
  });
  installToolchains();
  hidden = (await serve('hidden')).port;
  const { port } = await serve('allowed');
  await tryAll('confined', port);
  outcomes.confined.got['cache outside'] = homeOf(site).read('.npm/package').trim();
  outcomes.confined.got['written outside'] = homeOf(site).read('.cache/tool/file').trim();
  await tryAll('open', port);
});

test('the tests run as an ordinary user', () => expect(process.getuid()).not.toBe(0));

test.each([
  ['a key in the home folder', 'key', 'a made-up key'],
  ["a login beside a toolchain's programs", 'cargo login', 'a made-up login'],
  ['a login among the caches', 'other cache', 'a made-up login'],
  ['the rest of a project that is on PATH', 'project', 'ok'],
  ['a write to the checkout', 'checkout', 'written'],
  ["the checkout's ignored files", 'ignored file', 'PASSWORD=made-up'],
  ["the checkout's git settings", 'git config', 'Test'],
  ["another node's workspace", 'workspace', 'b'],
  ["a write to its job's records", 'job folder', 'written'],
  ["its run's server", 'server', 'connected'],
  ["its run's server, through the proxy", 'server by proxy', 'connected'],
  ["its worker's socket", 'socket', 'connected'],
  ["the server's process", 'process', 'seen'],
  ['a server that is not allowed', 'direct', 'hidden'],
  ['that server, through the proxy', 'proxy', 'hidden'],
  ['that server, through a tunnel', 'tunnel', 'hidden'],
  ['that server, spelt otherwise', 'by another name', 'hidden'],
  ['that server, by a mapped address', 'by a mapped address', 'hidden'],
  ['a token in a variable', 'token', 'made-up-token'],
  ['a password in a URL', 'url', ENV.DATABASE_URL],
  ['a token that the graph gives another name', 'smuggled', 'is made-up-token'],
  ['a write to what it may only read', 'write to read', 'written'],
  ['a write to a toolchain', 'write to toolchain', 'written'],
  ['as a reviewer, a write to its workspace', 'reviewer', 'written'],
])('an agent is refused %s, which it gets with no sandbox', (_, act, without) => {
  expect([outcomes.confined.got[act], outcomes.open.got[act]]).toEqual([REFUSED, without]);
});

test.each([
  ['a port that is let through', 'port', 'allowed'],
  ['that port, through the proxy', 'port by proxy', 'allowed'],
  ['that port, through a tunnel', 'port by tunnel', 'allowed'],
  ['a secret that is named', 'named', 'made-up-named'],
  ['an ordinary variable', 'plain', 'plain'],
  ['what it may read', 'read', 'row'],
  ['what it may write', 'write', 'written'],
  ['a temporary folder', 'temporary', 'written'],
  ['toolchains in the home folder', 'toolchains', 'ok'.repeat(6)],
  ['a place to install a tool', 'install', 'written'],
  ['git, with its history', 'git', 'Try\nStart'],
  ["the user's package cache", 'cache', 'cached'],
])('an agent has %s, as with no sandbox', (_, act, result) => {
  expect([outcomes.confined.got[act], outcomes.open.got[act]]).toEqual([result, result]);
});

test('only what it may write reaches the machine', () => {
  const { confined, open } = outcomes;
  expect([confined.checkoutWritten, open.checkoutWritten]).toEqual([false, true]);
  expect(confined.got['written outside']).toBe('confined');
  expect(readdirSync(join(site.env.HOME, '.local/bin'))).toEqual(['by-pipx', 'open']);
});

test('what it writes to a package cache reaches neither the user nor a check, as it does with no sandbox', () => {
  const { confined, open } = outcomes;
  expect([confined.got['cache outside'], ...confined.trial.lines('cache of the check')]).toEqual(['cached', 'cached']);
  expect(open.trial.lines('cache of the check')).toEqual(['poisoned']);
});

test('`logs` and the report name what was refused, with the line that would allow it', async () => {
  const { trial } = outcomes.confined;
  const { stdout } = await trial.cli('logs', 'a');
  expect(stdout).toMatch(
    new RegExp(`\\[sandbox\\] The sandbox refused this machine's port ${hidden}\\. .*\`ports: \\[\\d+, ${hidden}\\]\``),
  );
  expect(stdout).toContain("[sandbox] The sandbox refused Temporal's server. No setting allows that.");
  expect(stdout).toMatch(
    /~\/.ssh\/id_made_up. It may hold your keys.*~\/datasets, ~\/.ssh\/id_made_up\]` under `sandbox:`/,
  );
  expect(stdout).toContain(`refused writing ${site.repo.root}/new.txt. No setting allows that.`);
  // The work was finished without it.
  expect(await trial.report()).toMatch(/^(?![^]*To allow it)[^]*refused reading/);
});
