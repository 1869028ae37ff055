// What a toolchain proposes, and the words that all of them write it in.
import type { Setup } from '../../graph/model';
import { shellWord } from '../../text/escape';
import type { Folder } from './folder';

export interface Toolchain {
  /** A folder with one of these is a project. */
  manifests: string[];
  /** The paths of the files whose content it needs. */
  reads: RegExp;
  /** Pathspecs of test files. The test command fails if there are none. */
  tests: string[];
  existing(folder: Folder): Commands;
  /** For a project that the plan is about to create. Its folder has names, and no content. */
  planned(folder: Folder): Commands;
}

/** Commands run in the project's folder. Inputs are paths from the repository's root. */
export interface Commands {
  setup?: Setup;
  /** Checks that a Makefile replaces only if it has a `lint` target. */
  linters?: string[];
  checks: string[];
  /** Scripts that would be checks, if they did not watch or edit files. */
  leftOut?: string[];
  /** Puts what the setup installed on PATH. */
  activate?: string;
}

/** The input of a step that may read any file. */
export const WHOLE_TREE = '**';

/** Files or folders as inputs. They need not exist: a node may add them. */
export const pathInputs = (folder: Folder, ...names: string[]): string[] =>
  names.flatMap((name) => folder.path(name) ?? []).map((path) => path || WHOLE_TREE);

/** A folder whose own name would be read as a glob is matched by `**`, which is wider and so still safe. */
export const globInputs = ({ prefix }: Folder, ...globs: string[]): string[] =>
  globs.map((glob) => (/[*?[\]{}()!|+@\\"]/.test(prefix) ? `**/${glob}` : prefix + glob));

/** A path as an argument, which no program may take for a flag. */
export const pathWord = (path: string): string => shellWord(path.startsWith('-') ? `./${path}` : path);

export const inFolder = (prefix: string, command: string): string =>
  prefix ? `cd ${pathWord(prefix)} && ${command}` : command;
