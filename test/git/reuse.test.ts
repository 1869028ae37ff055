// A reused workspace equals a real clone, byte for byte and mode for mode. To search further, set SEED and RUNS.
import { execFileSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { checkOut } from '../../src/workspaces/check-out';
import { acquireWorkspace } from '../../src/workspaces/pool';
import { setUp } from '../../src/workspaces/setup';
import { productsOf } from '../../src/workspaces/untracked';
import { dropRecord, readRecord, type Workspace } from '../../src/workspaces/workspace';
import { makeRepo, type Repo, tempDir } from '../support/repo';
import { poolOf, refsOf, shell } from './support';

const PATHS = ['a', 'a/x', 'a/y', 'a/y/x', 'b', 'b/x', 'x', 'deps', 'deps/lib'];
const TEXTS = ['one\n$Id$\n', 'two\n$Id$\n', 'one\r\n$Id$\r\n'];
const ATTRIBUTES = ['text', 'eol=crlf', 'ident', 'filter=shout', 'working-tree-encoding=UTF-16LE'];
const FILTER = { 'filter.shout.smudge': 'tr a-z A-Z', 'filter.shout.clean': 'tr A-Z a-z' };
/** It writes in a folder of its own, which a commit may come to track, and in one that a commit may remove. */
const SETUP = 'test -e deps -o -L deps || { mkdir deps; echo built > deps/lib; }; test -L a || touch a/built || true';

/** Things done in a workspace, to the path `$1`. `$OUT` is a folder outside it. */
const DAMAGE = [
  ...['600', '444', '755', '700', 'g+s'].map((mode) => `chmod ${mode} "$1"`),
  'touch -r "$1" "$OUT/time"; printf X | dd of="$1" conv=notrunc; touch -r "$OUT/time" "$1"',
  'sed "s/$/\r/" "$1" > "$OUT/text" && cat "$OUT/text" > "$1"',
  'ln "$1" "$OUT/link$$"',
  'rm -rf "$1"',
  'rm -rf "$1"; echo file > "$1"',
  'rm -rf "$1"; mkdir -p "$1/empty"',
  'rm -rf "$1"; mkfifo "$1"',
  'mv "$1" "$OUT/moved$$"; ln -s "$OUT/moved$$" "$1"',
  'mv a swap; mv b a; mv swap b',
  'git init "$1"',
  'mkfifo "$1/pipe"; touch "$1/ignored.log"; mkdir "$1/empty"',
  'echo "* eol=crlf ident" > "$1/.gitattributes"',
  'git config core.autocrlf true; rm -f "$1"; git checkout -- .',
];

const library = makeRepo({ x: TEXTS[0], 'y/x': TEXTS[1] });
const LIBRARY = [library.git('rev-parse', 'HEAD'), library.commit({ '.gitattributes': '* eol=crlf' })];
const env = { ...process.env, GIT_ALLOW_PROTOCOL: 'file' };

type Change = { path: string; mode: string; value: string };

const pick = fc.constantFrom<string>;
const path = pick(...PATHS);
const change = fc.oneof(
  { weight: 5, arbitrary: fc.record({ path, mode: pick('100644', '100755'), value: pick(...TEXTS) }) },
  { weight: 1, arbitrary: fc.record({ path, mode: pick('120000'), value: pick('nowhere', 'x') }) },
  { weight: 1, arbitrary: fc.record({ path: pick('a', 'b'), mode: pick('160000'), value: pick(...LIBRARY) }) },
  {
    weight: 2,
    arbitrary: fc.record({ path: pick(...PATHS, '.gitattributes'), mode: pick('delete'), value: pick('') }),
  },
  {
    weight: 3,
    arbitrary: fc.record({
      path: pick('.gitattributes', 'a/.gitattributes'),
      mode: pick('100644'),
      value: pick(...ATTRIBUTES).map((attribute) => `[!.]* ${attribute}\n`),
    }),
  },
);
const damage = fc.record({ script: pick(...DAMAGE), path: pick('.', ...PATHS, 'a', 'a/x', 'x') });
const round = fc.record({ damage: fc.array(damage, { maxLength: 5 }), changes: fc.array(change, { maxLength: 2 }) });

const MODULES = ['a', 'b'].map((name) => `[submodule "${name}"]\npath = ${name}\nurl = ${library.root}\n`).join('');

function source(settings: Record<string, string>, attributes?: string) {
  const files = { 'a/x': TEXTS[0], 'a/y/x': TEXTS[0], 'b/x': TEXTS[1], x: TEXTS[2] };
  const repo = makeRepo({ ...files, '.gitignore': '*.log\n', '.gitmodules': MODULES });
  for (const setting of Object.entries({ ...FILTER, ...settings })) repo.git('config', ...setting);
  return repo.write(attributes ? { '.git/info/attributes': attributes } : {});
}

/** Through `fast-import`, which lets a file take a folder's place and ignores the repository's settings. */
function commitOn(repo: Repo, parent: string, changes: Change[]): string {
  const commands = changes.map(({ path, mode, value }) => {
    if (mode === 'delete') return `D ${path}`;
    return mode === '160000'
      ? `M ${mode} ${value} ${path}`
      : `M ${mode} inline ${path}\ndata ${value.length}\n${value}`;
  });
  const header = ['commit refs/heads/tested', 'mark :1', 'committer T <t@example.com> 0 +0000', 'data 0'];
  const input = [...header, `from ${parent}`, ...commands, '', 'get-mark :1', ''].join('\n');
  const options = { cwd: repo.root, env, input, encoding: 'utf8' } as const;
  return execFileSync('git', ['fast-import', '--quiet', '--force'], options).trim();
}

function freshClone(repo: Repo): string {
  const folder = join(tempDir(), 'clone');
  const filter = Object.entries(FILTER).map(([name, command]) => `--config=${name}=${command}`);
  const args = ['clone', '--quiet', '--branch=tested', '--recurse-submodules', ...filter, repo.root, folder];
  execFileSync('git', args, { env, stdio: 'pipe' });
  shell(folder, SETUP);
  return folder;
}

/** Every name, mode, link count and byte. Of a `.git`, only that it is there. */
function describeFiles(root: string, path = '.'): string[] {
  const place = join(root, path);
  const file = lstatSync(place);
  const line = `${path} ${file.mode.toString(8)}`;
  if (path.endsWith('/.git')) return [path];
  if (file.isDirectory())
    return [line, ...readdirSync(place).flatMap((name) => describeFiles(root, `${path}/${name}`))];
  const content = file.isSymbolicLink() ? readlinkSync(place) : file.isFile() && readFileSync(place, 'latin1');
  return [`${line} ${file.nlink} ${JSON.stringify(content)}`];
}

function doDamage(root: string, steps: { script: string; path: string }[]): void {
  const scripts = steps.map(({ script, path }) => {
    // The top folder is only added to or given a mode, and nothing opens a FIFO, which would block.
    const isSafe = path !== '.' || /^(chmod|mkfifo|echo)/.test(script);
    return isSafe ? `(set -- ${path}; test -p "$1" || { ${script}; }) || true` : 'true';
  });
  shell(root, [`OUT='${tempDir()}'`, ...scripts].join('\n'));
}

const isProduct = (workspace: Workspace, path: string): boolean =>
  productsOf(readRecord(workspace, 'layers')).some(([product]) => product === path);

const LOCAL_SETTINGS = {
  'core.autocrlf': 'true',
  'core.eol': 'crlf',
  'core.filemode': 'false',
  'core.symlinks': 'false',
  'core.ignorecase': 'true',
  'core.attributesFile': join(makeRepo({ attributes: '[!.]* ident\n' }).root, 'attributes'),
};

test.each([
  ['a plain repository', 1, () => source({})],
  ['a repository with settings that a clone lacks', 2, () => source(LOCAL_SETTINGS, 'x eol=crlf\n')],
])(
  'a reused workspace of %s equals a fresh clone',
  async (_, seed, make) => {
    const repo = make();
    const refs = refsOf(repo, { env });
    const property = fc.asyncProperty(fc.array(round, { minLength: 4, maxLength: 4 }), async (rounds) => {
      const pool = poolOf(repo, { refs, setup: [{ run: SETUP, inputs: [] }] });
      const workspace = await acquireWorkspace(pool, 'api');
      let commit = pool.base;
      const prepare = async () => {
        // A step that found something in its way has made less. Only its inputs could tell when the way is clear.
        if (!['deps/lib', 'a/built'].every((path) => isProduct(workspace, path))) await dropRecord(workspace, 'layers');
        await checkOut(pool, workspace, commit);
        await setUp(pool, workspace, async ({ run }) => void shell(workspace.path, run));
      };
      await prepare();
      for (const { damage, changes } of rounds) {
        doDamage(workspace.path, damage);
        commit = commitOn(repo, commit, changes);
        await prepare();
        expect(describeFiles(workspace.path)).toEqual(describeFiles(freshClone(repo)));
      }
    });
    await fc.assert(property, { seed: Number(process.env.SEED ?? seed), numRuns: Number(process.env.RUNS ?? 8) });
  },
  900_000,
);
