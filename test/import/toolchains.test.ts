import { proposeCommands } from '../../src/import/toolchains';

const proposalsFor = (manifests: Record<string, string>, planned: string[] = [], ignored: string[] = []) =>
  proposeCommands({ files: Object.keys(manifests), ignored, manifests }, planned);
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
  [{ 'pyproject.toml': '', 'uv.lock': '' }, ['uv sync --frozen'], ['uv run pytest']],
  [
    { 'requirements.txt': '' },
    ['python3 -m venv .venv && .venv/bin/pip install pytest -r requirements.txt'],
    ['.venv/bin/python -m pytest'],
  ],
  [{ 'go.mod': '', 'docs/package.json': '' }, [], ['go vet ./...', 'go test ./...']],
  [{ 'my core/Cargo.toml': '' }, [], ["cd 'my core/' && cargo test"]],
  [{ 'go.mod': '', Makefile: 'lint:\n\tvet\ntest: build\n\tgo test' }, [], ['make lint', 'make test']],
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
