// ESLint rules that keep imports running one way. Imports of types and `import()` count too.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** Top to bottom. A folder may import only from itself and from folders after it, so folders form no cycle. */
const LAYERS = [
  ['src/cli', 'src/index.ts'],
  ['src/web', 'src/browser'],
  ['src/api', 'src/worker'],
  ['workflows', 'activities'],
  ['src/temporal', 'src/store', 'src/workspaces', 'src/agents', 'src/forges'],
  ['src/git', 'src/jobs'],
  ['src/scan', 'src/os'],
  ['src/views', 'src/policy', 'src/import', 'src/graph', 'src/text', 'src/errors.ts'],
];
const FOLDERS = LAYERS.flat();
const PURE = LAYERS.at(-1);

/** These may not import all that is below them: only the folders named here, and pure code. */
const ONLY = {
  'src/cli': ['src/web', 'src/api'],
  'src/web': ['src/api'],
  'src/browser': [],
  'src/index.ts': ['src/api'],
  workflows: ['activities'],
};

const folderOf = (file) => FOLDERS.find((folder) => file === folder || file.startsWith(`${folder}/`));

/** The project's files that a file imports, as paths from the root, each with its position in the text. */
function importsOf(file, text = readFileSync(join(ROOT, file), 'utf8')) {
  return ts.preProcessFile(text, true, true).importedFiles.flatMap(({ fileName, pos }) => {
    const path = join(dirname(file), fileName.replace(/\.[jt]s$/, ''));
    const target = [`${path}.ts`, `${path}.tsx`, join(path, 'index.ts')].find((one) => existsSync(join(ROOT, one)));
    return fileName.startsWith('.') && target ? [{ target, pos }] : [];
  });
}

function directionProblem(file, target) {
  const [from, to] = [folderOf(file), folderOf(target)];
  if (!from || !to) return `${from ? target : file} is in no layer. Add its folder to scripts/layers.mjs.`;
  if (FOLDERS.indexOf(to) < FOLDERS.indexOf(from)) return `${from} may not import ${to}, which is above it.`;
  const allowed = ONLY[from] && [from, ...ONLY[from], ...PURE];
  return allowed && !allowed.includes(to)
    ? `${from} may import only ${[...ONLY[from], 'pure code'].join(' and ')}, not ${to}.`
    : undefined;
}

/** Since folders form no cycle, one among files must lie within a folder. */
function cycleProblem(file, target) {
  const paths = new Map([[target, [file, target]]]);
  for (const [reached, path] of paths) {
    if (reached === file) return `These imports form a cycle: ${path.join(' → ')}.`;
    if (folderOf(reached) !== folderOf(file)) continue;
    for (const { target: next } of importsOf(reached)) if (!paths.has(next)) paths.set(next, [...path, next]);
  }
  return undefined;
}

const ruleFrom = (problemOf) => ({
  create: ({ filename, sourceCode, report }) => ({
    Program() {
      const file = relative(ROOT, filename);
      for (const { target, pos } of importsOf(file, sourceCode.text)) {
        const message = problemOf(file, target);
        if (message) report({ loc: sourceCode.getLocFromIndex(pos), message });
      }
    },
  }),
});

export const pureFiles = PURE.map((folder) => (folder.endsWith('.ts') ? folder : `${folder}/**/*.{ts,tsx}`));
export default { rules: { direction: ruleFrom(directionProblem), 'no-cycle': ruleFrom(cycleProblem) } };
