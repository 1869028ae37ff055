// Proposes `commits` from what a repository asks of messages: its `commit-msg` hook, commitlint, and `format.signOff`.
import type { Graph } from '../../graph/model';
import { shellWord } from '../../text/escape';
import { valueAt } from '../../text/json';
import type { Folder, GitSettings } from './folder';
import { readToml, readYaml } from './manifests';
import { managerOf } from './node-managers';
import { dependenciesOf, packageIn } from './node-packages';

const HUSKY = '.husky/commit-msg';
const LEFTHOOK = /^(\.|\.config\/)?lefthook\.(ya?ml|json|toml)$/;
const COMMITLINT = /^(\.commitlintrc(\.(json|ya?ml|[cm]?[jt]s))?|commitlint\.config\.[cm]?[jt]s)$/;

export const isAboutCommits = (path: string): boolean => path === HUSKY || LEFTHOOK.test(path) || COMMITLINT.test(path);

/** A command that judges a message, and the script or the settings that say what it asks for. */
interface Rule {
  command: string;
  text: string;
}

const RUNNERS = { npm: 'npx --no --', pnpm: 'pnpm exec', yarn: 'yarn run', bun: 'bun run' };

/** Through the package manager if one of these packages brings the program, and otherwise from PATH. */
function program(root: Folder, name: string, packages: string[]): string {
  const project = packageIn(root);
  const isInstalled = dependenciesOf(project).some(([dependency]) => packages.includes(dependency));
  return isInstalled ? `${RUNNERS[managerOf(root, project.manifest).name]} ${name}` : name;
}

const withoutComments = (text: string): string => text.replace(/^[ \t]*(#|\/\/).*$/gm, '');

/** As husky runs it. */
const husky = (root: Folder): Rule | undefined =>
  root.has(HUSKY)
    ? { command: `PATH="node_modules/.bin:$PATH" sh -e ${HUSKY} "$1"`, text: root.read(HUSKY) }
    : undefined;

function lefthook(root: Folder): Rule | undefined {
  const [name] = root.find(LEFTHOOK);
  const hook = name && valueAt((name.endsWith('.toml') ? readToml : readYaml)(root, name), 'commit-msg');
  if (!hook) return undefined;
  const command = program(root, 'lefthook', ['lefthook', '@evilmartians/lefthook']);
  return { command: `${command} run commit-msg "$1"`, text: JSON.stringify(hook) };
}

/** A workspace has the hook only if it is one of the repository's files. */
function gitHook(root: Folder, { hook }: GitSettings): Rule | undefined {
  if (!hook) return undefined;
  const inRepository = root.has(hook.fromRoot);
  const elsewhere = hook.path === undefined ? '"$EXECGRAPH_GIT_DIR/hooks/commit-msg"' : shellWord(hook.path);
  return { command: `${inRepository ? shellWord(`./${hook.fromRoot}`) : elsewhere} "$1"`, text: hook.text };
}

function commitlint(root: Folder): Rule | undefined {
  const [name] = root.find(COMMITLINT);
  const inManifest = valueAt(packageIn(root).manifest, 'commitlint');
  if (name === undefined && !inManifest) return undefined;
  return {
    command: `${program(root, 'commitlint', ['@commitlint/cli', 'commitlint'])} --edit "$1"`,
    text: name === undefined ? JSON.stringify(inManifest) : root.read(name),
  };
}

/** Git's sample hook only refuses duplicates, and in commitlint's rules a level of 0 or `never` asks for none. */
const asksForSignOff = ({ text }: Rule): boolean =>
  /signed-off-by|--signoff/i.test(withoutComments(text)) &&
  !/duplicate signed-off-by|(signed-off-by|trailer-exists)\W+(0|\d\W+never)/i.test(text);

export function proposeCommits(root: Folder, git: GitSettings = {}): Graph['commits'] {
  // What husky and lefthook put among git's hooks only calls them.
  const hook = husky(root) ?? lefthook(root) ?? gitHook(root, git);
  const lint = commitlint(root);
  const hookLints = hook !== undefined && withoutComments(hook.text).includes('commitlint');
  const check = [hook, hookLints ? undefined : lint].flatMap((rule) => rule?.command ?? []).join(' && ');
  const signoff = git.signOff === true || [hook, lint].some((rule) => rule && asksForSignOff(rule));
  return check || signoff ? { ...(check && { check }), ...(signoff && { signoff }) } : undefined;
}
