// The files that a task writes: those of its list of files, or else those that its sentences say it writes.
import { unique } from '../graph/collections';
import { head, paragraphs, shortList } from '../text/excerpt';
import type { AddNote } from './notes';
import { cleanPath, pathsIn, withoutImports } from './paths';
import { isOpen, isWork, type PlanTask } from './plan';
import { headingsAsLabels, isEnglish, labelled, labelValues } from './prose';

const FILES_LABEL =
  /(?:(?:new|affected|modified|changed|target) )?file(?:s|\(s\))?(?: to [\w/ ]+| touched| changed| affected| modified| created)?|also (?:create|modify|update|edit|change)/i;

/** The target of a link is a path from the plan's own folder. */
const LINK = /(?<=^|[ ,*`])\[([^[\]]{1,300})\]\([^\s()]{1,500}\)/g;

const WRITES =
  'create|add|write|modify|update|edit|change|implement|define|extend|refactor|replace|remove|delete|rename|move|extract|fix|rewrite|introduce|set up|configure|register|wire|document|new';
const READS =
  "see|per|like|as in|read|reads|reuse|use|uses|using|based on|modell?ed (?:\\w+ )?on|similar to|follow|follows|following|mirror|mirrors|match(?:es)?(?! \\()|reference|references|refer to|import|imports|run|verify|check|e\\.g\\.|pattern|existing pattern|do not \\w+|don't \\w+|never \\w+|without \\w+|leave|instead of|rather than|(?<=^|[:;,] |and |then |^[\\d.]+ )(?:re-?)?fetch";
/** The words that say what is done with the paths after them. A word inside a path is none. */
const VERB = new RegExp(String.raw`(?<![\w/.\x60-])(?:(${WRITES})|${READS})(?![\w/\x60-]|\.\w)`, 'gi');

const CHANGE = new RegExp(
  String.raw`^\W*(?:${WRITES}|build|make|migrate|rework|integrate|convert|split|merge|expose|export|enable|support|handle|install|upgrade|bump|test|clean)\b`,
  'i',
);

export const asksForChange = (title: string): boolean => CHANGE.test(title);

/** The first cells of each table that has files in its first column. */
function tabledFiles(prose: string): string[] {
  return [...prose.matchAll(/^ *\| *\**(?:files?|paths?)\** *\|.*\n.*\n((?: *\|.*(?:\n|$))+)/gim)].flatMap(([, rows]) =>
    [...rows!.matchAll(/^ *\|([^|\n]*)/gm)].map(([, cell]) => cell!.trim()),
  );
}

/** The paths in a list of files, each of which may have a verb before it and a remark after it. */
export function listedFiles(entries: string[], line: number, note: AddNote): string[] {
  const written = entries.filter((entry) => !/^\W*(?:read|reference|see|none|no|n\/a)\b(?![./-]\w)/i.test(entry));
  return unique(
    written.flatMap((entry) => {
      // A remark may quote code or other files. One in brackets ends with them, and any other with the entry.
      const pieces = entry
        .replace(LINK, '$1')
        .replace(/(?: \(|（)[^()（）]{0,200}(?:\([^()]{0,80}\)[^()]{0,200}){0,3}[)）]/g, '')
        .split(/[,;] (?=`[^`]+` [—–-])/);
      const paths = pieces.flatMap((piece) => {
        const [named = ''] = piece.split(/ [(—–] ?| --? /);
        const quoted = [...named.matchAll(/`([^`]+)`/g)]
          .map((match) => match[1]!)
          .filter((code) => !/\(\)|=|^[^/.]* /.test(code));
        if (quoted.length > 0) return quoted.flatMap(cleanPath);
        // Here a lone word is a path, whatever its ending.
        const words = named.split(/, */).map((word) => word.trim());
        return words.every((word) => /^[^\s:]*[./][^\s:]*[^\s.:]$/.test(word)) && !named.includes('{')
          ? words.flatMap(cleanPath)
          : pathsIn(piece);
      });
      if (paths.length === 0) note(line, `No path in the repository was found in "${head(entry, 80)}".`);
      return paths;
    }),
  );
}

/**
 * The list of files in a text, or else the paths after a verb of writing. `isTerse`: the text is a task's own few
 * lines, so a path needs no such verb. Nor does one in another language, whose verbs are not known.
 */
export function filesWrittenIn(text: string, line: number, note: AddNote, isTerse = false): string[] {
  const prose = headingsAsLabels(withoutImports(text.replace(/^ *```[^]*?^ *```/gm, '')));
  const listed = [...labelValues(prose, FILES_LABEL), ...tabledFiles(prose)];
  if (listed.length > 0) return listedFiles(listed, line, note);
  const needsVerb = !isTerse && isEnglish(prose);
  let listing = false;
  const written = prose.split('\n').flatMap((one) => {
    const isItem = /^\s*(?:[-*+]|\d+[.)]) /.test(one);
    const sentences = one.replace(/^\s*(?:[-*+]|\d+[.)]) +/, '').split(/(?<!e\.g)[.;!?] +|。/);
    // "Create these:" speaks for the list below it. Below "Update a.ts:" is what to do in that file.
    if (!isItem && one.trim())
      listing =
        one.trimEnd().endsWith(':') &&
        [...one.matchAll(VERB)].at(-1)?.[1] !== undefined &&
        !/\.\w+\W*:$/.test(one.trimEnd());
    return sentences.flatMap((sentence) =>
      writingParts(sentence, !needsVerb || (isItem && listing) || isAboutPath(withoutRemarks(sentence))),
    );
  });
  return pathsIn(written.join('\n'));
}

/** A remark in brackets does not change what a sentence is about, unless it says that the file stays as it is. */
const withoutRemarks = (sentence: string): string =>
  sentence.replace(/(?: \(|（)(?:[^()（）]|\([^()]{0,80}\)){0,200}(?:[)）]\.?|$)/g, (remark) =>
    /^\W*(?:unchanged|no changes?|read[- ]only|(?:for )?reference|do not|don't)\b/i.test(remark) ? remark : '',
  );

/** "In src/a.ts, count the rows" and "`src/a.ts`: count the rows". */
const isAboutPath = (sentence: string): boolean =>
  /^(?:in \S+\.\w+\W{0,3}[,: ]|\S+\.\w+[`*]{0,3}(?:(?:,| and) \S+\.\w+`?){0,5}(?::| [—–-] | \(new|$))/i.test(
    sentence,
  ) || /^(?:location|path|where)$/i.test(labelled(sentence)?.label ?? '');

function writingParts(sentence: string, startsWriting: boolean): string[] {
  const parts: string[] = [];
  let [from, isWriting, wasWriting] = [0, startsWriting, startsWriting];
  const take = (part: string): void => {
    // In "Add a check of the size to src/a.ts", the place belongs to the first verb.
    const kept = isWriting
      ? part
      : wasWriting &&
          !/^(?:as in|see|like|e\.g|similar|pattern|existing|refer|follow|mirror|based|do|never|instead|rather)/i.test(
            part,
          )
        ? / (?:in|to|into) (?=\S*[./]\w).*/.exec(part)?.[0]
        : '';
    if (kept) parts.push(kept);
  };
  for (const verb of sentence.matchAll(VERB)) {
    take(sentence.slice(from, verb.index));
    [from, isWriting] = [verb.index, verb[1] !== undefined];
    wasWriting ||= isWriting;
  }
  take(sentence.slice(from));
  return parts;
}

/** The path may be a bare name, and a folder stands for what it holds. */
export const isAmong = (files: string[], path: string): boolean =>
  files.some((file) => `/${file}`.endsWith(`/${path}`) || (file.endsWith('/') && path.startsWith(file)));

/** A path with no verb may be one to write or one to read, and one that starts with a slash may be a route. */
export function noteUnclearFiles(tasks: PlanTask[], note: AddNote): void {
  const unclear = tasks
    .filter((task) => isOpen(task) && isWork(task) && !task.hasListedFiles)
    .flatMap(({ id, line, goal, details, acceptance, files }) => {
      const text = paragraphs(goal, details, ...acceptance).replace(/`\/(?=[^`\s]+\.\w+`)/g, '`');
      const paths = filesWrittenIn(text, line, () => {}, true).filter((path) => !isAmong(files, path));
      return paths.length > 0 ? [{ line, text: `${id} (${shortList(paths, 3)})` }] : [];
    });
  const named = shortList(
    unclear.map(({ text }) => text),
    10,
  );
  if (unclear[0])
    note(
      unclear[0].line,
      `These tasks name paths that are not clearly theirs to write, and are not in their files: ${named}.`,
    );
}
