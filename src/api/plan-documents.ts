// Reading the approved plan and its specs, to store with a run. They are often uncommitted, ignored or outside the
// repository, and so in no workspace.
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { messageOf } from '../errors';
import { pathsIn, unchangedIn } from '../git/contents';
import { unique } from '../graph/collections';
import type { Graph } from '../graph/model';
import { ifPresent, isInside } from '../os/files';
import { readText } from '../os/read-text';
import type { Tell } from '../os/tell';
import type { PlanDocument } from '../policy/plan';
import { documentsNamedIn, isContract, isFolderOfSpecs, isPartOfSet, isSpec } from '../policy/plan-documents';
import { shortList } from '../text/excerpt';

interface Place {
  root: string;
  /** The commit that workspaces start from. */
  base: string;
  /** Those of the run or the plan before this one. They stand in for files that are gone. */
  earlier?: PlanDocument[];
}

const MAX_BYTES = 2_000_000;
const MAX_DOCUMENTS = 50;
const MAX_NAMES_TRIED = 500;

/** Not a link to somewhere else, which a repository could point at any file of the user's. */
async function isFileIn(folder: string, file: string): Promise<boolean> {
  const real = await ifPresent(realpath(file));
  return real !== undefined && isInside(await realpath(folder), real) && (await stat(real)).isFile();
}

async function specsBeside(plan: string): Promise<string[]> {
  const folder = dirname(plan);
  const found: string[] = [];
  for (const name of isPartOfSet(basename(plan)) ? ((await ifPresent(readdir(folder))) ?? []).sort() : []) {
    if (isSpec(name)) found.push(join(folder, name));
    if (!isFolderOfSpecs(name)) continue;
    const inside = (await ifPresent(readdir(join(folder, name), { recursive: true }))) ?? [];
    found.push(
      ...inside
        .filter(isContract)
        .map((path) => join(folder, name, path))
        .sort(),
    );
  }
  return filterAsync(found, (file) => isFileIn(folder, file));
}

async function filterAsync(files: string[], test: (file: string) => Promise<boolean>): Promise<string[]> {
  const passed = await Promise.all(files.map(test));
  return files.filter((_, position) => passed[position]);
}

/** The files that workspaces lack, or have without their uncommitted edits. */
async function notCommitted({ root, base }: Place, files: string[]): Promise<string[]> {
  const inside = files.filter((file) => isInside(root, file)).map((file) => relative(root, file));
  const committed = await pathsIn({ root }, base, inside);
  const top = await realpath(root);
  const targets = new Map<string, string>();
  for (const path of committed) {
    const real = await realpath(join(root, path));
    if (isInside(top, real)) targets.set(path, relative(top, real));
  }
  // A file that is as HEAD has it was not edited. The base may well be newer, as after a node has changed it.
  const unchanged = await unchangedIn({ root }, [base, 'HEAD'], [...targets.values()]);
  return files.filter((file) => !unchanged.has(targets.get(relative(root, file)) ?? ''));
}

/** The documents in the checkout that the plan or the graph names, and that no workspace will have as they are. */
async function namedAndMissing(graph: Graph, plan: string | undefined, place: Place): Promise<string[]> {
  const texts = [
    plan && (await readText(plan).catch(() => '')),
    graph.project.context,
    ...graph.nodes.flatMap((node) => [node.goalCondition, node.contextPacket, ...node.acceptance, ...node.reads]),
  ];
  const folders = unique([place.root, dirname(plan ?? join(place.root, '.plan'))]);
  const names = documentsNamedIn(texts.join('\n')).slice(0, MAX_NAMES_TRIED);
  const files = unique(folders.flatMap((folder) => names.map((name) => resolve(folder, name))));
  return notCommitted(place, await filterAsync(files, (file) => isFileIn(place.root, file)));
}

export async function readPlanDocuments(graph: Graph, place: Place, tell: Tell): Promise<PlanDocument[] | undefined> {
  const { root, earlier = [] } = place;
  const { source } = graph.project;
  const plan = source === undefined ? undefined : resolve(root, source);
  const beside = plan ? [plan, ...(await specsBeside(plan))] : [];
  const files = unique([...beside, ...(await namedAndMissing(graph, plan, place))]);
  const [documents, read, tooMuch]: [PlanDocument[], string[], string[]] = [[], [], []];
  let bytes = 0;
  for (const file of files) {
    const isOurs = isInside(root, file);
    const path = file === plan && source ? source : isOurs ? relative(root, file) : file;
    const text = await readText(file).catch((error: unknown) => {
      if (!earlier.some((one) => one.path === path))
        tell(`Warning: agents get no copy of ${path}, which cannot be read: ${messageOf(error)}`);
    });
    if (text === undefined) continue;
    if (documents.length === MAX_DOCUMENTS || bytes + Buffer.byteLength(text) > MAX_BYTES) {
      tooMuch.push(path);
      continue;
    }
    bytes += Buffer.byteLength(text);
    const copy = isOurs ? relative(root, file) : join('outside-the-repository', relative(dirname(plan ?? ''), file));
    documents.push({ path, copy, text });
    read.push(file);
  }
  const missing = (await notCommitted(place, read)).map((file) => (isInside(root, file) ? relative(root, file) : file));
  if (missing.length > 0)
    tell(`Not committed, so stored with the run and given to agents as copies: ${shortList(missing, 5)}.`);
  if (tooMuch.length > 0)
    tell(
      `Warning: past the limit of ${MAX_DOCUMENTS} documents or 2 MB, agents get no copy of ${shortList(tooMuch, 5)}.`,
    );
  const isPlanGone = source !== undefined && !documents.some(({ path }) => path === source);
  const all = isPlanGone && earlier.some(({ path }) => path === source) ? earlier : documents;
  return all.length > 0 ? all : undefined;
}
