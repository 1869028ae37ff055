// Imports are planted in the text that ESLint is given, under the project's own configuration. No file is changed.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const ROOT = join(__dirname, '..');

const CASES: [name: string, file: string, planted: string, problem: RegExp | null][] = [
  ['an import from a higher layer', 'src/git/git.ts', "import '../store/runs';", /src\/git may not import src\/store/],
  [
    'a type from a higher layer',
    'src/views/logs.ts',
    "export type { Activities } from '../../activities';",
    /may not import activities/,
  ],
  ['a late import from a higher layer', 'src/os/wait.ts', "void import('../api/steer');", /may not import src\/api/],
  ['a sideways import against the order', 'src/worker/build.ts', "import '../api/version';", /may not import src\/api/],
  [
    'a command that passes by the API',
    'src/cli/output.ts',
    "import '../git/git';",
    /may import only src\/web and src\/api and pure/,
  ],
  [
    'a server that passes by the API',
    'src/web/server.ts',
    "import '../store/runs';",
    /may import only src\/api and pure/,
  ],
  ['a page that loads the API', 'src/browser/main.tsx', "import '../api/runs';", /may import only pure code/],
  [
    'a workflow that uses the store',
    'workflows/history.ts',
    "import '../src/store/runs';",
    /may import only activities/,
  ],
  ['a workflow that loads an activity', 'workflows/history.ts', "import '../activities';", /activity types only/],
  ['I/O in a view', 'src/views/logs.ts', "import 'node:fs';", /does no I\/O/],
  ['a cycle', 'src/git/git.ts', "import './tip';", /cycle: src\/git\/git.ts → src\/git\/tip.ts → src\/git\/git.ts/],
  ['a cycle of types', 'src/store/store.ts', "export type { LocalStore } from './local';", /form a cycle/],
  ['an import from a lower layer', 'src/store/runs.ts', "import '../os/wait';", null],
];

// In a process of its own, since Jest can't load ESLint's configuration, which is an ES module.
const LINT = `
  const eslint = new (require('eslint').ESLint)({ overrideConfig: require('typescript-eslint').configs.disableTypeChecked });
  const lint = async ([filePath, text]) => (await eslint.lintText(text, { filePath }))[0].messages.map((one) => one.message);
  Promise.all(JSON.parse(require('fs').readFileSync(0, 'utf8')).map(lint)).then((all) => console.log(JSON.stringify(all)));`;

let messages: string[][];
beforeAll(() => {
  const texts = CASES.map(([, file, planted]) => [file, `${readFileSync(join(ROOT, file), 'utf8')}${planted}\n`]);
  const input = JSON.stringify(texts);
  messages = JSON.parse(execFileSync(process.execPath, ['-e', LINT], { cwd: ROOT, input, encoding: 'utf8' }));
});

test.each(CASES.map(([name, , , problem], index) => ({ name, problem, index })))(
  'the linter on $name',
  ({ problem, index }) => {
    expect(messages[index]).toEqual(problem ? [expect.stringMatching(problem)] : []);
  },
);
