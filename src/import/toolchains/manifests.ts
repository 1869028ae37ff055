// Reads the formats that projects are configured in. A file that does not parse counts as empty: its own tool will
// say what is wrong with it, when the setup or a check runs.
import picomatch from 'picomatch';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { isObject, valueAt } from '../../text/json';
import type { Folder } from './folder';

function tolerantly(parse: () => unknown): unknown {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

export const readToml = (folder: Folder, name: string): unknown => tolerantly(() => parseToml(folder.read(name)));

export const readYaml = (folder: Folder, name: string): unknown =>
  tolerantly(() => parseYaml(folder.read(name), { logLevel: 'error' }));

/** Python's dialect, where an indented line continues a value. Gives the values by section and key. */
export function readIni(folder: Folder, name: string): Record<string, Record<string, string>> {
  const text = folder.read(name).replace(/^[ \t]*[#;].*$/gm, '');
  const sections = text.split(/^(?=\[)/m).flatMap((section): [string, Record<string, string>][] => {
    const title = /^\[(.+?)\]/.exec(section)?.[1];
    const pairs = section.split(/\n(?=\S)/).flatMap((entry): [string, string][] => {
      const [, key, value = ''] = /^([\w.-]+)[ \t]*[=:](.*)$/s.exec(entry) ?? [];
      return key === undefined ? [] : [[key, value.trim()]];
    });
    return title === undefined ? [] : [[title, Object.fromEntries(pairs)]];
  });
  return Object.fromEntries(sections);
}

export function entriesAt(value: unknown, ...path: string[]): [string, unknown][] {
  const found = valueAt(value, ...path);
  return isObject(found) ? Object.entries(found) : [];
}

/** One text, or those in a list. */
export const textsAt = (value: unknown, ...path: string[]): string[] =>
  [valueAt(value, ...path)].flat().filter((item) => typeof item === 'string');

/** The folders with this manifest that a workspace's globs name. A glob that starts with `!` excludes. */
export function membersOf(root: Folder, manifest: string, globs: string[]): Folder[] {
  const matcher = (some: string[]): ((path: string) => boolean) =>
    picomatch(some.map((glob) => glob.replace(/^!?(\.\/)?|\/+$/g, '')).filter(Boolean), { dot: true });
  const isIncluded = matcher(globs.filter((glob) => !glob.startsWith('!')));
  const isExcluded = matcher(globs.filter((glob) => glob.startsWith('!')));
  return root
    .find(/\//)
    .filter((path) => path.endsWith(`/${manifest}`) && !/(^|\/)node_modules\//.test(path))
    .map((path) => path.slice(0, -manifest.length - 1))
    .filter((path) => isIncluded(path) && !isExcluded(path))
    .flatMap((path) => root.at(path) ?? []);
}
