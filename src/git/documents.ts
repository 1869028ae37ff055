// Documents in git: files in a commit that belongs to no branch. Some forges and git tools fail on a ref to anything else.
import { gitIn, type GitRepository, runGit } from './git';

export type Documents = Record<string, string | Buffer>;

export interface DocumentsCommit {
  commit: string;
  tree: string;
}

/** It is never written, since the import resets it before it ends. */
const SCRATCH_REF = 'refs/execgraph/import';
/** With a fixed date, the same documents give the same commit, and `git log --all` lists it last. */
const COMMITTER = 'committer execgraph <execgraph@localhost> 0 +0000';

const data = (content: string | Buffer): Buffer[] => {
  const bytes = Buffer.from(content);
  return [Buffer.from(`data ${bytes.length}\n`), bytes, Buffer.from('\n')];
};

const quoted = (path: string): string => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/** A commit with these documents written over those of `tree`. It takes one git command, and moves no ref. */
export function commitDocuments(
  repository: GitRepository,
  message: string,
  documents: Documents,
  { tree, parents = [] }: { tree?: string; parents?: string[] } = {},
): Promise<string> {
  const line = (text: string): Buffer => Buffer.from(`${text}\n`);
  const input = Buffer.concat([
    line(`commit ${SCRATCH_REF}\nmark :1\n${COMMITTER}`),
    ...data(`${message}\n`),
    ...parents.map((parent) => line(`merge ${parent}`)),
    ...(tree === undefined ? [] : [line(`M 040000 ${tree} ""`)]),
    ...Object.entries(documents).flatMap(([path, content]) => [
      line(`M 100644 inline ${quoted(path)}`),
      ...data(content),
    ]),
    line(`\nreset ${SCRATCH_REF}\n\nget-mark :1`),
  ]);
  return gitIn(repository, ['fast-import', '--quiet'], { input, config: ['core.ignoreCase=false'] });
}

export async function findDocuments(repository: GitRepository, ref: string): Promise<DocumentsCommit | undefined> {
  const [commit, tree] = (await gitIn(repository, ['for-each-ref', '--format=%(objectname) %(tree)', ref])).split(' ');
  return commit && tree ? { commit, tree } : undefined;
}

/** The bytes of the first of these that names a blob: a ref, or `<ref>:<path>`. */
export async function readFirstBlob({ root, env }: GitRepository, names: string[]): Promise<Buffer | undefined> {
  const input = names.map((name) => `${name}\n`).join('');
  const { output } = await runGit(root, ['cat-file', '--batch'], { env, input, encoding: 'latin1' });
  const header = /^(?:.* missing\n)*\w+ blob (\d+)\n/.exec(output);
  return header
    ? Buffer.from(output.slice(header[0].length, header[0].length + Number(header[1])), 'latin1')
    : undefined;
}
