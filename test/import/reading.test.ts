import { checksIn, classify, commandsOf, commitMessagesIn } from '../../src/import/commands';
import { pathsIn } from '../../src/import/paths';

test.each([
  ['Add src/a.ts, and `lib/b.py:12-40`.', ['src/a.ts', 'lib/b.py']],
  ['Create ./src/api/ and src\\db\\schema.sql', ['src/api/', 'src/db/schema.sql']],
  ['Create src/{a, b}/index.ts', ['src/a/index.ts', 'src/b/index.ts']],
  ['Edit **README.md** (and .gitignore), then `src/**/*.css`', ['README.md', '.gitignore', 'src/**/*.css']],
  ['Add `app/(shop)/[id]/page.tsx`', ['app/(shop)/[id]/page.tsx']],
  ['在src/核心/模块.cs中实现', ['src/核心/模块.cs']],
  ['Use Node.js for CI/CD and/or GET /api/users, per plan.md', []],
  ['See https://example.com/a.md, ../up.ts, /etc/app.conf, C:\\a.txt and @types/node', []],
])('the paths in %j', (text, paths) => expect(pathsIn(text)).toEqual(paths));

test.each([
  'npm test -- cart',
  'cd web && CI=1 pnpm run lint',
  'go test ./... -run "TestA|TestB"',
  'cargo fmt --check',
  'cargo test add',
  'npm test -- add',
  'pytest tests/test_format.py',
  'npx jest -t "should add"',
  './scripts/verify.sh',
  'git diff --check',
])('%s is a check', (command) => expect(classify(command)).toEqual({ kind: 'check', command }));

test.each([
  ['git add tests', /not a test/],
  ['cat test.log', /not a test/],
  ['./app --help', /not a test/],
  ['npm run test:watch', /does not end/],
  ['npm run lint -- --fix', /changes files/],
  ['go fmt ./... && go vet ./...', /changes files/],
  ['npm install && npm test', /changes files/],
  ['cd /home/me/app && npm test', /outside the repository/],
  ['pytest <file>', /placeholder/],
  ['npm test | grep ok', /not a test|exit status/],
])('%s is not', (command, because) => {
  expect(classify(command)).toEqual({ kind: 'other', because: expect.stringMatching(because) });
});

test('an unknown program is a check where the plan expects it to pass', () => {
  expect(classify('./prove', true).kind).toBe('check');
  expect(classify('npm run dev', true).kind).toBe('other');
});

test("a script's commands keep their folder", () => {
  expect(commandsOf('# both\ncd web\n$ npm test # fast\nnpm run \\\n  lint')).toEqual([
    'cd web && npm test',
    'cd web && npm run lint',
  ]);
});

test.each([
  ['Run `make test`.', ['make test']],
  ['go test ./...', ['go test ./...']],
  ['make sure that tests pass', []],
  ['Run `npm test` and look at the page', []],
])('the checks in %j', (text, checks) => expect(checksIn(text)).toEqual(checks));

test.each([
  ['git add . && git commit -am "fix: say \\"no\\""', 'fix: say "no"'],
  ["git commit -m 'Add carts'", 'Add carts'],
  ['git commit -m "$(cat <<\'EOF\'\nAdd carts\n\nThey hold items.\nEOF\n)"', 'Add carts\n\nThey hold items.'],
])('the message of %j', (script, message) => expect(commitMessagesIn(script)).toEqual([message]));
