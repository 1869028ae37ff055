// Folders that a package manager or a build fills. Go's `vendor/` and Yarn's cache are often committed on purpose.

/** Each matches a path from its start to the folder's end. */
const BY_NAME =
  /^(?:.*?\/)??(?:node_modules|bower_components|jspm_packages|\.pnpm-store|\.yarn\/unplugged|(?:site|dist)-packages|__pypackages__|\.tox|\.nox|vendor\/bundle|\.m2\/repository|\.gradle|\.terraform|\.dart_tool|\.build\/checkouts|Carthage\/(?:Checkouts|Build)|elm-stuff)\//s;

/** A folder that may have any name, or a common one, is known by a file in it. */
const BY_CONTENT = [
  /^.+\/(?=(?:pyvenv\.cfg|conda-meta\/history|\.rustc_info\.json)$)/s,
  /^(?:.*\/)?target\/(?=CACHEDIR\.TAG$|(?:[^/]+\/)?(?:debug|release)\/(?:\.cargo-lock$|\.fingerprint\/))/s,
  /^(?:.*\/)?Pods\/(?=Manifest\.lock$|Pods\.xcodeproj\/|Target Support Files\/)/s,
  /^(?:.*\/)?vendor\/(?=composer\/installed\.json$)/s,
  /^(?:.*\/)?deps\/(?=[^/]+\/\.hex$)/s,
];

/** The outermost of the folders that holds the path. */
export function folderOf(folders: ReadonlySet<string>, path: string): string | undefined {
  for (let end = path.indexOf('/'); end >= 0; end = path.indexOf('/', end + 1))
    if (folders.has(path.slice(0, end + 1))) return path.slice(0, end + 1);
  return undefined;
}

/** The outermost such folders among the files, each ending in `/`, with the files in it. */
export function dependencyFolders<File extends { path: string }>(files: readonly File[]): Map<string, File[]> {
  const patterns = [BY_NAME, ...BY_CONTENT];
  const folders = new Set(files.flatMap(({ path }) => patterns.flatMap((pattern) => pattern.exec(path)?.[0] ?? [])));
  const contents = new Map<string, File[]>();
  for (const file of files) {
    const folder = folderOf(folders, file.path);
    if (folder === undefined) continue;
    if (!contents.has(folder)) contents.set(folder, []);
    contents.get(folder)?.push(file);
  }
  return contents;
}
