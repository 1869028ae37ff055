// A folder of the repository, as the toolchains see it.

export interface RepoFiles {
  /** The files that git does not ignore, at any depth. */
  files: string[];
  /** The files that it ignores, other than those deep in an ignored folder. */
  ignored: string[];
  /** The content of those `files` that `isManifest` picks. */
  manifests: Record<string, string>;
  git?: GitSettings;
  /** Whether a sandbox works where the repository is. */
  hasSandbox?: boolean;
}

export interface GitSettings {
  /** `format.signOff`. */
  signOff?: boolean;
  /** The `commit-msg` hook. It has a `path` if `core.hooksPath` is set, and `fromRoot` is where any link leads. */
  hook?: { text: string; fromRoot: string; path?: string };
}

interface Contents {
  paths: ReadonlySet<string>;
  texts: ReadonlyMap<string, string>;
}

/** Methods take names relative to the folder, as a manifest in it would write them. */
export class Folder {
  private constructor(
    private readonly contents: Contents,
    /** Empty for the root, else its path and a slash. */
    readonly prefix: string,
  ) {}

  static root(files: string[], manifests: Record<string, string> = {}): Folder {
    return new Folder({ paths: new Set(files), texts: new Map(Object.entries(manifests)) }, '');
  }

  /** The path from the root: empty for the root itself, and undefined if it is outside the repository. */
  path(name: string): string | undefined {
    if (/^([/~]|\w+:)/.test(name)) return undefined;
    const steps: string[] = [];
    for (const step of (this.prefix + name).split('/')) {
      if (step === '..' && steps.pop() === undefined) return undefined;
      if (!['', '.', '..'].includes(step)) steps.push(step);
    }
    return steps.join('/');
  }

  at(name: string): Folder | undefined {
    const path = this.path(name);
    return path === undefined ? undefined : new Folder(this.contents, path && `${path}/`);
  }

  has(name: string): boolean {
    return this.contents.paths.has(this.path(name) ?? '');
  }

  /** Without a BOM and with plain line ends. Empty if the file is missing or is no manifest. */
  read(name: string): string {
    const text = this.contents.texts.get(this.path(name) ?? '') ?? '';
    return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  }

  isRead(name: string): boolean {
    return this.contents.texts.has(this.path(name) ?? '');
  }

  /** The names of the files below it that match. */
  find(pattern: RegExp): string[] {
    return [...this.contents.paths]
      .filter((path) => path.startsWith(this.prefix))
      .map((path) => path.slice(this.prefix.length))
      .filter((name) => pattern.test(name));
  }
}
