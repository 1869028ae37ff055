// The files that installing a Node project reads. Whatever is not known to read less may read the whole tree.
import { isObject, valueAt } from '../../text/json';
import type { Folder } from './folder';
import { entriesAt, readYaml, textsAt } from './manifests';
import type { NodeManager } from './node-managers';
import { dependenciesOf, type NodePackage, packageIn, scriptOf, workspaceGlobs } from './node-packages';
import { globInputs, pathInputs, WHOLE_TREE } from './toolchain';

/** The scripts that some manager runs as part of an install. */
const INSTALL_SCRIPTS = [
  'pnpm:devPreinstall',
  'preinstall',
  'install',
  'postinstall',
  'prepublish',
  'preprepare',
  'prepare',
  'postprepare',
  'dependencies',
];

const RUNNER = /^(npx|bunx|pnpm( exec| dlx)?|yarn( dlx| run)?)( -y| --yes| --no-install)? /;

/** Commands that install git hooks, or only decide whether the script goes on. */
const BUILDS_NOTHING = [
  /^husky( install)?( [\w./-]+)?$/,
  /^node \.husky\/install\.[cm]?js$/,
  /^(lefthook install( -f| --force)?|simple-git-hooks|git config( --local)? core\.hooksPath [\w./-]+)$/,
  /^(only-allow \w+|is-ci|true|exit 0|cd [\w./-]+|echo [\w .,!'"-]*)$/,
];

/** Packages whose own install script generates code from the project's routes or models. */
const READ_THE_SOURCE = ['@sveltejs/kit', 'zenstack', '@zenstackhq/runtime'];

function prismaInputs(folder: Folder): string[] {
  // A generator may be a program in the repository.
  const hasOwnGenerator = folder
    .find(/\.prisma$/)
    .some((name) => /^\s*provider\s*=\s*"(\.|[^"]* )/m.test(folder.read(name)));
  // The schema may be anywhere, also in another member.
  return hasOwnGenerator ? [WHOLE_TREE] : ['**/*.prisma', '**/prisma.config.*', '**/.config/prisma.*'];
}

function scriptInputs(folder: Folder, script: string): string[] {
  const commands = script.split(/&&|\|\||[;\n]/).map((command) => command.trim().replace(RUNNER, ''));
  const staysHere = !commands.some((command) => command.startsWith('cd '));
  return commands.flatMap((command) => {
    if (!command || BUILDS_NOTHING.some((pattern) => pattern.test(command))) return [];
    if (staysHere && /^patch-package( --error-on-\w+)*$/.test(command)) return pathInputs(folder, 'patches');
    if (staysHere && /^prisma generate( --no-\w+)*$/.test(command)) return prismaInputs(folder);
    return [WHOLE_TREE];
  });
}

const textsWithin = (value: unknown): string[] =>
  isObject(value) ? Object.values(value).flatMap(textsWithin) : textsAt(value);

/** Every version or place that a manifest, or pnpm's settings, give for a package. */
const specifiersIn = (settings: unknown): string[] =>
  [
    'dependencies',
    'devDependencies',
    'optionalDependencies',
    'overrides',
    'resolutions',
    'catalog',
    'catalogs',
  ].flatMap((key) => textsWithin(valueAt(settings, key)));

/** Dependencies and patches that are kept in the repository. */
function localInputs(root: Folder, folder: Folder, settings: unknown, seen: Set<string>): string[] {
  const fromSpecifiers = specifiersIn(settings).flatMap((specifier) => {
    if (specifier.startsWith('exec:')) return [WHOLE_TREE];
    const [, fromRoot, patch] = /^patch:[^#]*#(?:optional!)?(~\/)?([^:]+)/.exec(specifier) ?? [];
    if (patch) return pathInputs(fromRoot ? root : folder, patch);

    const [, protocol, path = ''] = /^(?:(file|link|portal):|(?=\.\.?\/))(.*)$/.exec(specifier) ?? [];
    const target = path ? folder.at(path) : undefined;
    if (!target) return [];
    // A linked package is seen as it is now. Any other may be copied.
    const read = protocol === 'link' || protocol === 'portal' ? `${path}/package.json` : path;
    return [...pathInputs(folder, read), ...packageInputs(root, packageIn(target), seen)];
  });
  return [...fromSpecifiers, ...pathInputs(folder, ...textsWithin(valueAt(settings, 'patchedDependencies')))];
}

function packageInputs(root: Folder, one: NodePackage, seen: Set<string>): string[] {
  const { folder, manifest } = one;
  if (seen.has(folder.prefix)) return [];
  seen.add(folder.prefix);
  const names = dependenciesOf(one).map(([name]) => name);
  const readsSource =
    folder.has('binding.gyp') ||
    names.some((name) => READ_THE_SOURCE.includes(name)) ||
    entriesAt(manifest, 'dependenciesMeta').some(([, meta]) => valueAt(meta, 'injected') === true);
  return [
    ...(readsSource ? [WHOLE_TREE] : []),
    ...INSTALL_SCRIPTS.flatMap((name) => scriptInputs(folder, scriptOf(one, name) ?? '')),
    ...(names.includes('@prisma/client') || names.includes('prisma') ? prismaInputs(folder) : []),
    ...[manifest, valueAt(manifest, 'pnpm')].flatMap((settings) => localInputs(root, folder, settings, seen)),
  ];
}

export function installInputs(root: NodePackage, members: NodePackage[], manager: NodeManager): string[] {
  const { folder } = root;
  const seen = new Set<string>();
  const pnpm = readYaml(folder, 'pnpm-workspace.yaml');
  const globs = workspaceGlobs(root, manager);
  // Members are then copied into node_modules, and not linked.
  const copiesMembers =
    valueAt(pnpm, 'injectWorkspacePackages') === true ||
    /^inject-workspace-packages *= *true/m.test(folder.read('.npmrc'));
  return [
    // A glob, so that a new member counts too.
    ...(globs.length > 0 ? globInputs(folder, '**/package.json') : pathInputs(folder, 'package.json')),
    ...pathInputs(folder, ...manager.locks, ...manager.settings, ...textsAt(pnpm, 'pnpmfile')),
    ...(copiesMembers || globs.some((glob) => glob.startsWith('../')) ? [WHOLE_TREE] : []),
    ...[root, ...members].flatMap((one) => packageInputs(folder, one, seen)),
    ...localInputs(folder, folder, pnpm, seen),
  ];
}
