// The values of environment variables: paths in them, and references to other variables.

export interface Move {
  /** Absolute folders, with no slash at the end. */
  from: string[];
  to: string;
  /** Folders inside those whose paths stay as they are. */
  except: string[];
}

/** What may come before a path: a separator, a flag such as `-I`, or a URL's scheme. Never part of a longer path. */
const BEFORE = String.raw`(?<=^|[\s:;,="'(\[]|(?:^|[\s"'])-[A-Za-z]*|:///?)`;
const AFTER = String.raw`(?=$|[/\s:;,"')\]?])`;

/** The longest comes first, so that a folder inside another wins. */
const anyOf = (folders: string[]): string =>
  folders
    .toSorted((a, b) => b.length - a.length)
    .map((folder) => folder.replace(/[.*+?^${}()|[\]\\]/g, '\\$&'))
    .join('|');

/** Replaces the start of each path in the text that lies in one of the folders. */
export function repoint(text: string, { from, to, except }: Move): string {
  if (!from.some((folder) => text.includes(folder))) return text;
  const paths = new RegExp(`${BEFORE}(?:${anyOf([...except, ...from])})${AFTER}`, 'g');
  return text.replace(paths, (folder) => (except.includes(folder) ? folder : to));
}

/** Replaces `${NAME}`. One that is not set stays as it is written, where a person will see it. */
export const expandVariables = (text: string, env: Readonly<Record<string, string>>): string =>
  text.replace(/\$\{(\w+)\}/g, (written, name: string) => (Object.hasOwn(env, name) ? env[name]! : written));
