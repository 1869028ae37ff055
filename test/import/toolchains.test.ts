import { proposalsFor } from './proposals';

const scripts = (all: object) => JSON.stringify({ scripts: all });

test.each([
  [
    { 'package.json': scripts({ test: 'jest', lint: 'eslint .' }), 'package-lock.json': '' },
    ['npm ci'],
    ['npm run lint', 'npm test'],
  ],
  [
    { 'package.json': scripts({ test: 'vitest', lint: 'eslint --fix' }), 'pnpm-lock.yaml': '' },
    ['pnpm install --frozen-lockfile'],
    ['pnpm test'],
  ],
  [
    { 'package.json': scripts({ test: 'jest' }), 'yarn.lock': '', '.yarnrc.yml': '' },
    ['yarn install --immutable'],
    ['yarn test'],
  ],
  [{ 'package.json': scripts({ test: 'echo "Error: no test specified" && exit 1' }) }, ['npm install --no-save'], []],
  [{ 'package.json': '{' }, ['npm install --no-save'], []],
  [
    { 'pyproject.toml': '[dependency-groups]\ndev = ["pytest"]', 'uv.lock': '' },
    ['uv sync --frozen'],
    ['uv run --no-sync pytest'],
  ],
  [
    { 'requirements.txt': '' },
    ['python3 -m venv .venv && .venv/bin/pip install pytest -r requirements.txt'],
    ['.venv/bin/python -m pytest'],
  ],
  [{ 'go.mod': '', 'docs/package.json': '' }, [], ['go vet ./...', 'go test -count=1 ./...']],
  [{ 'my core/Cargo.toml': '' }, [], ["cd 'my core/' && cargo test"]],
  [{ 'go.mod': '', Makefile: 'lint:\n\tvet\ntest: build\n\tgo test' }, [], ['make lint', 'make test']],
  [
    { 'go.work': 'go 1.22\nuse ./a // use ./no\nuse (\n\t.\n\t"b/c d"\n\t// ./old\n\t../outside\n)\n', 'a/go.mod': '' },
    [],
    ["go vet ./a/... ./... './b/c d/...'", "go test -count=1 ./a/... ./... './b/c d/...'"],
  ],
  [{ 'Cargo.toml': '[workspace]\nmembers = ["a"]', 'Cargo.lock': '' }, [], ['cargo test --workspace --locked']],
  [{ 'Cargo.toml': '[package]\ndescription = """\n[workspace]\n"""' }, [], ['cargo test']],
  [{ 'Cargo.toml': '[workspace' }, [], ['cargo test']],
  [
    { 'requirements.txt': '', 'mypy.ini': '', Makefile: 'test:\n\tpytest' },
    ['python3 -m venv .venv && .venv/bin/pip install pytest mypy -r requirements.txt'],
    ['.venv/bin/mypy .', '. .venv/bin/activate && make test'],
  ],
  [{ 'README.md': '' }, [], []],
])('%j', (files, setup, checks) => {
  const proposals = proposalsFor(files);
  expect(proposals.setup.map(({ run }) => run)).toEqual(setup);
  expect(proposals.checks).toEqual(checks);
});

test('ignored files of variables are copied, but not those for production', () => {
  expect(proposalsFor({}, [], ['.env', 'web/.env.local', '.env.production', 'a.log']).copy).toEqual([
    '.env',
    'web/.env.local',
  ]);
});

test('a project that the plan creates is checked once it has tests', () => {
  expect(proposalsFor({}, ['package.json', 'test/a.test.js'])).toMatchObject({
    setup: [{ inputs: ['package.json'] }],
    checks: [expect.stringMatching(/^if \[ -f package.json \] && git ls-files .*; then npm test; fi$/)],
    awaited: ['package.json'],
  });
});

test('or, if the plan names no test, once it has its manifest', () => {
  expect(proposalsFor({}, ['web/package.json']).checks).toEqual([
    'if [ -f web/package.json ]; then cd web/ && npm test; fi',
  ]);
});

test('a step that runs for every commit comes last, and also depends on the copies', () => {
  const files = { 'package.json': scripts({ prepare: 'tsc' }), 'api/requirements.txt': '' };
  expect(proposalsFor(files, [], ['apps/my web/.env']).setup).toMatchObject([
    { run: expect.stringMatching(/^cd api\/ && python3/) },
    { run: 'npm install --no-save', inputs: ['**', 'apps/my web/.env'] },
  ]);
});

test('a planned workspace gets its manager, and its members as inputs', () => {
  expect(proposalsFor({}, ['package.json', 'pnpm-workspace.yaml', 'apps/a/package.json']).setup).toEqual([
    { run: 'pnpm install --no-lockfile', inputs: ['package.json', 'pnpm-workspace.yaml', 'apps/a/package.json'] },
  ]);
});
