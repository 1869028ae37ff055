import { type Project, proposalsFor, rerunFor } from './proposals';

const root = (manifest: object): Project => ({ 'package.json': manifest });
const PNPM = { 'package.json': {}, 'pnpm-workspace.yaml': "packages:\n  - 'apps/*'\n  - '!apps/old'\n" };

test.each<[Project, string]>([
  [PNPM, 'pnpm install --no-lockfile'],
  [{ ...root({ packageManager: 'pnpm@9.1.0+sha512.ab' }), 'package-lock.json': '' }, 'pnpm install --no-lockfile'],
  [{ ...root({ packageManager: 'npm@10.0.0' }), 'package-lock.json': '', 'yarn.lock': '' }, 'npm ci'],
  [root({ devEngines: { packageManager: { name: 'bun' } } }), 'bun install --no-save'],
  [root({ packageManager: 'rm -rf@1' }), 'npm install --no-save'],
  [{ ...root({}), 'npm-shrinkwrap.json': '' }, 'npm ci'],
  [{ ...root({}), 'bun.lockb': '' }, 'bun install --frozen-lockfile'],
  [{ ...root({}), 'yarn.lock': '# yarn lockfile v1\n' }, 'yarn install --frozen-lockfile'],
  [{ ...root({}), 'yarn.lock': '# Generated\n\n__metadata:\n  version: 8\n' }, 'yarn install --immutable'],
  [{ ...root({ packageManager: 'yarn@4.1.0' }), 'yarn.lock': '' }, 'yarn install --immutable'],
  [root({ packageManager: 'yarn@4.1.0' }), 'yarn install --no-immutable'],
  [{ ...root({ packageManager: 'yarn@1.22.22' }), '.yarnrc.yml': '' }, 'yarn install --no-lockfile'],
  [{ ...root({}), 'package-lock.json': '', '.yarnrc.yml': '' }, 'npm ci'],
])('the manager of %j', (project, install) => {
  expect(proposalsFor(project).setup.map(({ run }) => run)).toEqual([install]);
});

describe('checks in a workspace', () => {
  const members = (scripts: object, other = scripts) => ({
    'apps/a web/package.json': { name: 'web', scripts, dependencies: { lib: '*' } },
    'apps/lib/package.json': { name: 'lib', scripts: other },
    'apps/lib/fixtures/x/package.json': { scripts: { lint: 'not a member' } },
  });
  const workspace = (more: object = {}) => root({ workspaces: ['./apps/*/'], ...more });
  const TEST = { test: 'jest' };

  test.each<[string, Project, string[]]>([
    ["the root's script wins", { ...workspace({ scripts: TEST }), ...members(TEST) }, ['npm test']],
    ['npm', { ...workspace(), ...members(TEST, {}) }, ['npm run test --workspaces --if-present']],
    [
      'npm builds in the order of dependencies',
      { ...workspace(), ...members({ build: 'tsc' }) },
      ['cd apps/lib/ && npm run build', "cd 'apps/a web/' && npm run build"],
    ],
    [
      'pnpm, without the excluded',
      { ...PNPM, ...members({ typecheck: 'tsc', build: 'tsc' }), 'apps/old/package.json': { scripts: TEST } },
      ['pnpm --recursive --if-present run build', 'pnpm --recursive --if-present run typecheck'],
    ],
    ['a member that watches', { ...PNPM, ...members({ test: 'jest --watch' }, TEST) }, ['cd apps/lib/ && pnpm test']],
    ['members that edit', { ...PNPM, ...members({ lint: 'eslint --fix', test: 'jest --updateSnapshot' }) }, []],
    [
      'yarn 1',
      { ...root({ workspaces: { packages: ['apps/*'] } }), 'yarn.lock': '', ...members({}, TEST) },
      ['cd apps/lib/ && yarn test'],
    ],
    [
      'yarn 4',
      { ...workspace({ packageManager: 'yarn@4.0.0' }), ...members(TEST) },
      ['yarn workspaces foreach --all --topological-dev run test'],
    ],
    ['bun', { ...workspace(), 'bun.lock': '', ...members(TEST) }, ["bun run --filter '*' test"]],
  ])('%s', (_, project, checks) => expect(proposalsFor(project).checks).toEqual(checks));
});

describe('inputs', () => {
  const SOURCE = 'src/index.ts';
  const installing = (postinstall: string) => root({ scripts: { postinstall } });

  test.each<[string, Project]>([
    ...['preinstall', 'install', 'postinstall', 'prepare', 'prepublish'].map((name): [string, Project] => [
      name,
      root({ scripts: { [name]: 'tsc' } }),
    ]),
    ['a build after hooks', installing('husky && npm run build')],
    ['a command hidden in another', installing('echo $(tsc)')],
    ['a redirection', installing('echo a > b')],
    ['patches elsewhere', installing('cd .. && patch-package')],
    ["a member's script", { ...PNPM, 'apps/a/package.json': { scripts: { prepare: 'tsc' } } }],
    ['a project one folder down', { 'web/package.json': { scripts: { prepare: 'node ../generate.js' } } }],
    ['a native addon', { ...root({}), 'binding.gyp': '' }],
    ['an injected member', root({ dependenciesMeta: { lib: { injected: true } } })],
    ['injected members', { ...PNPM, '.npmrc': 'a=1\ninject-workspace-packages=true\n' }],
    [
      'a local dependency that builds',
      { ...root({ dependencies: { a: 'link:a' } }), 'a/package.json': { scripts: { prepare: 'tsc' } } },
    ],
    [
      'a generator of its own for Prisma',
      { ...installing('prisma generate'), 'schema.prisma': 'generator a {\n  provider = "node gen.js"\n}' },
    ],
  ])('are the whole tree with %s', (_, project) => expect(proposalsFor(project).setup[0].inputs).toEqual(['**']));

  test.each<[string, Project, string[]]>([
    ['no script', root({}), ['package.json', 'package-lock.json', 'npm-shrinkwrap.json', '.npmrc']],
    ['husky', installing('is-ci || husky install'), ['package.json']],
    ['other hooks', installing('npx only-allow pnpm; pnpm exec lefthook install || true'), ['package.json']],
    ['patch-package', installing('patch-package && husky'), ['patches/a+1.0.0.patch']],
    ["Prisma's own script", root({ dependencies: { '@prisma/client': '5' } }), ['db/a.prisma', 'prisma.config.ts']],
    ['prisma generate', installing('npx prisma generate'), ['prisma/schema.prisma']],
    ['pnpm', PNPM, ['apps/new/package.json', 'pnpm-workspace.yaml', 'pnpm-lock.yaml', '.pnpmfile.cjs', '.npmrc']],
    [
      "pnpm's patches and overrides",
      {
        ...root({ pnpm: { overrides: { a: 'file:vendor/a.tgz' } } }),
        'pnpm-workspace.yaml': 'patchedDependencies:\n  b: fixes/b.patch\n',
      },
      ['vendor/a.tgz', 'fixes/b.patch'],
    ],
    [
      'yarn',
      root({ packageManager: 'yarn@4.0.0', resolutions: { a: 'patch:a@npm%3A1.0.0#./fixes/a.patch' } }),
      ['.yarnrc.yml', '.yarn/plugins/a.cjs', 'yarn.lock', 'fixes/a.patch'],
    ],
    [
      'local dependencies, and theirs, in a cycle',
      {
        'web/package.json': { dependencies: { a: 'file:../libs/a', away: 'file:../../away' } },
        'libs/a/package.json': { dependencies: { b: '../b' } },
        'libs/b/package.json': { dependencies: { a: '../a' } },
      },
      ['web/package.json', 'libs/a/index.js', 'libs/b/index.js'],
    ],
    ['a folder named like a glob', { '[web]/package.json': { workspaces: ['*'] } }, ['[web]/a/package.json']],
  ])('leave out the source with %s', (_, project, read) => {
    expect(rerunFor(project, [...read, SOURCE])).toEqual(read);
  });
});

test('a script that edits files is left out, and named', () => {
  const { checks, leftOut } = proposalsFor({ 'package.json': { scripts: { lint: 'eslint --fix .', test: 'jest' } } });
  expect([checks, leftOut]).toEqual([['npm test'], ['npm run lint']]);
});
