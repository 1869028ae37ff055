// pip's requirements files, which may include others and name projects in the repository.
import type { Folder } from './folder';
import { type LocalDependency, localDependency } from './python-inputs';
import { FOR_DEVELOPMENT } from './python-project';
import { pathInputs, WHOLE_TREE } from './toolchain';

export interface Requirements {
  inputs: string[];
  local: LocalDependency[];
  /** pip then refuses, in the same command, any package that has no hash. */
  hasHashes: boolean;
}

/** The main file, and those for development. */
export function requirementsFiles(folder: Folder): string[] {
  const others = folder.find(/^[^/]*requirements[^/]*\.txt$|^requirements\/[^/]+\.txt$/).filter((name) => {
    const purpose = name.replace(/^requirements[-_./]|([-_]requirements)?\.txt$/g, '');
    return FOR_DEVELOPMENT.test(purpose) || name === 'requirements/base.txt';
  });
  return [...(folder.has('requirements.txt') ? ['requirements.txt'] : []), ...others.sort()];
}

const linesOf = (text: string): string[] =>
  text
    .replaceAll('\\\n', ' ')
    .split('\n')
    .map((line) => line.replace(/(^|\s)#.*/, '').trim());

const unquoted = (text: string): string => text.replace(/^(["'])(.*)\1$/, '$2');

/** The path in a line such as `./lib[extra]`, `name @ file:lib` or `wheels/a.whl`. */
function pathIn(requirement: string): string | undefined {
  const place = unquoted(requirement.replace(/\s*(;|\s--).*/, ''))
    .replace(/^[\w.-]+(\[.*\])?\s*@\s*/, '')
    .replace(/(\[.*\])?(#.*)?$/, '');
  if (place.startsWith('file:')) return place.slice('file:'.length);
  return /^\.|\/|\.(whl|zip|tar\.gz)$/.test(place) ? place : undefined;
}

export function readRequirements(folder: Folder, names: string[]): Requirements {
  const found: Requirements = { inputs: [], local: [], hasHashes: false };

  function visit(from: Folder, name: string): void {
    const [path, parent] = [from.path(name), from.at(`${name}/..`)];
    if (!path || !parent || found.inputs.includes(path)) return;
    found.inputs.push(path);
    // Nothing is known of what it names in turn.
    if (from.has(name) && !from.isRead(name)) found.inputs.push(WHOLE_TREE);
    for (const line of linesOf(from.read(name))) {
      const [, flag = '', value = ''] = /^(--[\w-]+|-\w)?[\s=]*(.*)$/.exec(line) ?? [];
      found.hasHashes ||= /--hash\b|--require-hashes/.test(line);
      // An included file is found from the file that names it, and a project from where pip runs.
      if (['-r', '--requirement', '-c', '--constraint'].includes(flag)) visit(parent, unquoted(value));
      else if (['-f', '--find-links'].includes(flag))
        found.inputs.push(...[parent, folder].flatMap((base) => pathInputs(base, unquoted(value))));
      else if (['-e', '--editable'].includes(flag))
        found.local.push(...localDependency(folder, pathIn(value) ?? value, true));
      else if (!flag && pathIn(value)) found.local.push(...localDependency(folder, pathIn(value)!, false));
    }
  }

  for (const name of names) visit(folder, name);
  return found;
}
