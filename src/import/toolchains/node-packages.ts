// The packages of a Node project: its root and the members of its workspace.
import { textAt, tryParseJson } from '../../text/json';
import type { Folder } from './folder';
import { entriesAt, membersOf, readYaml, textsAt } from './manifests';
import type { NodeManager } from './node-managers';

export interface NodePackage {
  folder: Folder;
  manifest: unknown;
}

export const packageIn = (folder: Folder): NodePackage => ({
  folder,
  manifest: tryParseJson(folder.read('package.json')),
});

export const scriptOf = ({ manifest }: NodePackage, name: string): string | undefined =>
  textAt(manifest, 'scripts', name);

/** Names, each with its version or place. */
export const dependenciesOf = ({ manifest }: NodePackage): [string, unknown][] =>
  ['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'].flatMap((kind) =>
    entriesAt(manifest, kind),
  );

export const workspaceGlobs = ({ folder, manifest }: NodePackage, { name }: NodeManager): string[] =>
  name === 'pnpm'
    ? textsAt(readYaml(folder, 'pnpm-workspace.yaml'), 'packages')
    : [...textsAt(manifest, 'workspaces'), ...textsAt(manifest, 'workspaces', 'packages')];

/** Yarn lets a member have members of its own. */
export const membersIn = (root: NodePackage, manager: NodeManager): NodePackage[] =>
  membersOf(root.folder, 'package.json', workspaceGlobs(root, manager))
    .map(packageIn)
    .flatMap((member) =>
      manager.name === 'yarn' && workspaceGlobs(member, manager).length > 0
        ? [member, ...membersIn(member, manager)]
        : [member],
    );

export const dependsOn = (one: NodePackage, other: NodePackage): boolean =>
  dependenciesOf(one).some(([name]) => name === textAt(other.manifest, 'name'));

/** Each after those that it depends on, as far as cycles allow. */
export function inBuildOrder(packages: NodePackage[]): NodePackage[] {
  const byName = new Map<string | undefined, NodePackage>(packages.map((one) => [textAt(one.manifest, 'name'), one]));
  const seen = new Set<NodePackage>();
  function visit(one: NodePackage | undefined): NodePackage[] {
    if (!one || seen.has(one)) return [];
    seen.add(one);
    return [...dependenciesOf(one).flatMap(([name]) => visit(byName.get(name))), one];
  }
  return packages.flatMap(visit);
}
