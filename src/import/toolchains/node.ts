// Node projects: one install, and the scripts that check.
import { installInputs } from './node-inputs';
import { managerOf, type NodeManager } from './node-managers';
import { dependsOn, inBuildOrder, membersIn, type NodePackage, packageIn, scriptOf } from './node-packages';
import { inFolder, pathInputs, type Toolchain } from './toolchain';

const PLACEHOLDER = /no test specified/;
const WATCHES_OR_EDITS = /--watch(?!\w*=false)|--fix|--write|--update-?snapshot/i;

const isCheck = (script: string | undefined): boolean =>
  script !== undefined && !PLACEHOLDER.test(script) && !WATCHES_OR_EDITS.test(script);

// `bun test` is bun's own runner, and not the script.
const runScript = ({ name }: NodeManager, script: string): string =>
  script === 'test' && name !== 'bun' ? `${name} test` : `${name} run ${script}`;

/** The root's script if it has one, else those of the members. */
function checksFor(script: string, root: NodePackage, members: NodePackage[], manager: NodeManager): string[] {
  const own = scriptOf(root, script);
  if (isCheck(own)) return [runScript(manager, script)];
  const having = members.filter((member) => scriptOf(member, script) !== undefined);
  const usable = having.filter((member) => isCheck(scriptOf(member, script)));
  if (usable.length === 0) return [];

  // One command also covers members that a node adds. But yarn's includes the root, and npm's ignores dependencies.
  const needsOrder = script === 'build' && usable.some((one) => usable.some((other) => dependsOn(one, other)));
  const isMisled = manager.name === 'yarn' ? own !== undefined : manager.name === 'npm' && needsOrder;
  if (manager.inMembers && usable.length === having.length && !isMisled) return [manager.inMembers(script)];
  return inBuildOrder(members)
    .filter((member) => usable.includes(member))
    .map(({ folder }) => inFolder(folder.prefix.slice(root.folder.prefix.length), runScript(manager, script)));
}

export const node: Toolchain = {
  manifests: ['package.json', 'pnpm-workspace.yaml'],
  reads: /(^|\/)(package\.json|pnpm-workspace\.yaml|\.npmrc)$|^([^/]+\/)?yarn\.lock$|\.prisma$/,
  tests: ['*[._]test.*', '*.spec.*', 'test*.*js', 'test*.ts', '*__tests__/*'],
  existing(folder) {
    const root = packageIn(folder);
    const manager = managerOf(folder, root.manifest);
    const members = membersIn(root, manager);
    const isLocked = manager.locks.some((lock) => folder.has(lock));
    // Members find each other's types in what the build writes.
    const scripts = members.length > 0 ? ['build', 'typecheck', 'lint'] : ['typecheck', 'lint', 'build'];
    return {
      setup: { run: isLocked ? manager.frozen : manager.unlocked, inputs: installInputs(root, members, manager) },
      checks: [...scripts, 'test'].flatMap((script) => checksFor(script, root, members, manager)),
      leftOut: [...scripts, 'test']
        .filter((script) => WATCHES_OR_EDITS.test(scriptOf(root, script) ?? ''))
        .map((script) => runScript(manager, script)),
    };
  },
  planned(folder) {
    const manager = managerOf(folder, undefined);
    const named = folder.find(/\/package\.json$|^(pnpm-workspace\.yaml|\.npmrc|\.yarnrc\.yml)$/);
    return {
      setup: { run: manager.unlocked, inputs: pathInputs(folder, 'package.json', ...named) },
      checks: [runScript(manager, 'test')],
    };
  },
};
