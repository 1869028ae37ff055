// Why a check may fail in a workspace and pass in the checkout: what the checkout has that the workspace lacks.
import { shortList } from '../text/excerpt';

/** Something of the checkout that a workspace does not have. */
export type Lack =
  | { kind: 'file'; path: string }
  | { kind: 'dependencies'; path: string }
  | { kind: 'uncommitted'; path: string }
  | { kind: 'variable'; name: string }
  | { kind: 'skipped_setup'; name: string };

export interface Difference {
  lack: Lack;
  /** Words by which a failure's output would refer to it, such as the variables that an `.env` file sets. */
  words: string[];
  /** Whether a file of the commit names it. */
  isNamedInCode: boolean;
}

const MAX_LACKS = 10;
const NOT_FOUND = /not found|cannot find|could not (find|resolve)|no module named|no such file|ENOENT|exited with 127/i;

/** Whether the word stands alone, or as one step of a path. */
function mentions(text: string, word: string): boolean {
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
    const after = text.slice(at + word.length, at + word.length + 2);
    if (!/[\w.-]/.test(text[at - 1] ?? '') && !/^([\w-]|\.\w)/.test(after)) return true;
  }
  return false;
}

/** The differences that a failure's text points to. What only the code names is a last resort. */
export function likelyLacks(differences: readonly Difference[], text: string): Lack[] {
  const notFound = NOT_FOUND.test(text);
  const named = differences.filter(
    ({ lack, words }) =>
      words.some((word) => mentions(text, word)) || (notFound && lack.kind !== 'file' && lack.kind !== 'uncommitted'),
  );
  const likely = named.length > 0 ? named : differences.filter(({ isNamedInCode }) => isNamedInCode);
  const lacks = likely.map(({ lack }) => lack);
  // To advise a setup would mislead someone who has written one.
  const wasSkipped = lacks.some(({ kind }) => kind === 'skipped_setup');
  return lacks.filter(({ kind }) => !wasSkipped || kind !== 'dependencies').slice(0, MAX_LACKS);
}

const ADVICE: Record<Lack['kind'], (names: string) => string> = {
  skipped_setup: (names) =>
    `what the setup ${names} makes. That was skipped, since none of its \`inputs\` is there. Check their spelling.`,
  file: (names) =>
    `${names}, which git does not track. Name it in \`workspace.copy\`, or make it in \`workspace.setup\`.`,
  dependencies: (names) => `the dependencies installed in ${names}. Install them in \`workspace.setup\`.`,
  uncommitted: (names) => `your uncommitted changes to ${names}. Commit them, and start a new run.`,
  variable: (names) =>
    `what ${names} led to in your checkout. Make it in \`workspace.setup\`, or use \`workspace.env\`.`,
};

export const lacksLines = (lacks: readonly Lack[]): string[] =>
  Object.entries(ADVICE).flatMap(([kind, advice]) => {
    const names = lacks.filter((lack) => lack.kind === kind).map((lack) => ('path' in lack ? lack.path : lack.name));
    return names.length > 0 ? `If it passes in your checkout: a workspace lacks ${advice(shortList(names))}` : [];
  });
