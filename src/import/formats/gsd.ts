// A GSD plan: `<task>` elements in Markdown. They hold unescaped code, so an XML parser would refuse them.
import { oneLine, paragraphs, shortList } from '../../text/excerpt';
import { frontMatterOf, frontMatterText } from '../front-matter';
import { asList, asObject, asText, idsIn } from '../json';
import { coveredBy, type LineRange, type Markdown, textOf } from '../markdown';
import type { AddNote } from '../notes';
import { type Format, listedOrder } from '../plan';
import { lineAt, listItems } from '../prose';
import { checksOf, runsIn } from '../runs';
import { bodyOf, readSteps, type Step } from '../steps';
import { readVerification } from '../structure';
import { listedFiles } from '../written-files';

/** A test-first plan has one `<feature>` in place of its tasks. */
const TASK = /^\s*<(?:task|feature)(?: [^>]*)?>/i;
const TASK_END = /<\/(?:task|feature)>\s*$/i;
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

export const gsd: Format = {
  name: 'gsd',
  label: 'GSD',
  expects: '<task> elements, each with a <name> and an <action>',

  recognises: ({ text, markdown }) => /<(?:action|tasks|behavior)>/i.test(text) && tasksIn(markdown).length > 0,

  read({ text, markdown }, note) {
    const ranges = tasksIn(markdown);
    const tasks = readSteps(
      ranges.map((range, index) => stepOf(textOf(markdown, range), range.line, index, note)),
      note,
    );
    const placeOf = (name: string): number => lineAt(text, Math.max(0, text.indexOf(name)));
    const outside = textOf(markdown, { line: 1, end: markdown.lines.length }, ranges).replace(/<\/?tasks>/gi, '');
    const plan = elementsOf(outside, ['execution_context', 'output']);
    for (const name of ['execution_context', 'output'].filter((one) => plan.get(one)))
      note(placeOf(`<${name}>`), `<${name}> is for GSD's own workflow, and is left out.`);
    const parts = elementsOf(plan.rest, ['objective', 'verification']);

    // Only these keys are parsed: the others hold patterns and prose that are often not valid YAML.
    const matter = (key: string): unknown => valueIn(text, key, note);
    const earlier = idsIn(matter('depends_on'));
    if (earlier.length > 0)
      note(placeOf('depends_on'), `This plan depends on ${shortList(earlier)}, which must be done first.`);
    if (asList(matter('user_setup') || []).length > 0)
      note(placeOf('user_setup'), 'A person must do its user_setup before the run.');
    const truths = asText(asObject(matter('must_haves')).truths);
    return {
      title: [asText(matter('phase')), asText(matter('plan'))].join(' ').trim(),
      outcome: oneLine(parts.get('objective').split(/\n\s*\n/)[0]!),
      context: paragraphs(
        plan.rest.replace(/\n{3,}/g, '\n\n').trim(),
        truths && `True once the whole plan is done:\n${truths}`,
      ),
      tasks,
      stages: listedOrder(tasks),
      verification: readVerification(bodyOf(parts.get('verification'), placeOf('<verification>')).blocks, note),
    };
  },
};

function valueIn(text: string, key: string, note: AddNote): unknown {
  const entry = new RegExp(String.raw`^${key}:.*(?:\n(?:[ \t-].*)?)*`, 'm').exec(frontMatterText(text));
  if (!entry) return undefined;
  try {
    return frontMatterOf(`---\n${entry[0].split(/\n +(?:artifacts|key_links):/)[0]}\n---`)[key];
  } catch {
    note(lineAt(text, entry.index), `${key} is not valid YAML, and is left out.`);
    return undefined;
  }
}

const closes = (opening: string, line: string): boolean =>
  (/^\s*<feature/i.test(opening) ? /<\/feature>/i : /<\/task>/i).test(line);

/** A task that is not closed ends where the next begins. */
function tasksIn(markdown: Markdown): LineRange[] {
  // A fence that opens inside a task may seem to go on, so only the first task must be outside one.
  const isQuoted = coveredBy(
    markdown,
    markdown.blocks.filter((block) => block.kind === 'fence'),
  );
  const ranges: LineRange[] = [];
  let open: LineRange | undefined;
  for (const [index, text] of markdown.lines.entries()) {
    const line = index + 1;
    // A task may describe its own <feature>.
    const opens = TASK.test(text) && !(open && /<feature/i.test(text));
    if (opens && (ranges.length > 0 || !isQuoted(line))) ranges.push((open = { line, end: line }));
    if (/^\s*<\/tasks>/i.test(text)) open = undefined;
    if (open) open.end = line;
    if (open && closes(markdown.lines[open.line - 1]!, text)) open = undefined;
  }
  return ranges;
}

/** The content of the first element of each name, and the text that is left without them. */
function elementsOf(text: string, names: string[]): { get: (name: string) => string; rest: string } {
  const found = new Map<string, string>();
  let rest = text;
  for (const name of names) {
    const open = new RegExp(`<${name}(?: [^>\n]{0,200})?>`, 'i').exec(rest);
    if (!open) continue;
    const after = rest.slice(open.index + open[0].length);
    const close = after.search(new RegExp(`</${name}>`, 'i'));
    if (close < 0) continue;
    found.set(name, unindented(after.slice(0, close)));
    rest = rest.slice(0, open.index) + after.slice(close + name.length + 3);
  }
  return { get: (name) => found.get(name) ?? '', rest };
}

function unindented(content: string): string {
  const lines = content
    .replace(/<!\[CDATA\[|\]\]>/g, '')
    .replace(/&(amp|lt|gt|quot|apos);/g, (_, name: string) => ENTITIES[name]!)
    .split('\n');
  const indent = lines
    .slice(1)
    .reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return lines
    .map((line, index) => (index === 0 ? line : line.slice(indent)).trimEnd())
    .join('\n')
    .trim();
}

function stepOf(element: string, line: number, index: number, note: AddNote): Step {
  const [tag = ''] = TASK.exec(element) ?? [];
  const isCheckpoint = /type=["']?checkpoint/i.test(tag);
  const inner = element.slice(tag.length).replace(TASK_END, '');
  // The action goes first, since it may quote the other tags; a decision's options have names of their own.
  const { get, rest } = elementsOf(inner, [
    'action',
    'options',
    'name',
    'n',
    'files',
    'verify',
    'acceptance_criteria',
    'done',
    'decision',
    'what-built',
    'resume-signal',
  ]);
  const [, written, name = ''] = /^(?:task ?(\d+(?:\.\d+)*[a-z]?)\b\s*[:.–—-]?\s*)?([^]*)/i.exec(
    get('name') || get('n'),
  )!;
  const built = get('what-built');
  const verify = get('verify')
    .replace(/<\/?(?:automated|manual|human)>/gi, '\n')
    .trim();
  const files = listedFiles(
    get('files')
      .split('\n')
      .map((entry) => entry.trim().replace(/^[-*] |,$/g, ''))
      .filter(Boolean),
    line,
    note,
  );
  return {
    // A checkpoint is often left out of the numbering.
    id: written ?? `${isCheckpoint ? 'checkpoint-' : ''}${index + 1}`,
    line,
    kind: isCheckpoint ? 'person' : 'work',
    goal:
      oneLine(name || get('decision') || (built && `Check: ${built}`) || get('action').split('\n')[0]!) ||
      (isCheckpoint ? 'Checkpoint' : ''),
    body: {
      text: paragraphs(
        name && built,
        get('action'),
        get('options'),
        unindented(`\n${rest}`).replace(/\n{3,}/g, '\n\n'),
        verify && `To verify:\n${verify}`,
      ),
      blocks: [],
    },
    files: get('files') ? files : undefined,
    hasListedFiles: files.length > 0,
    acceptance: [get('acceptance_criteria'), get('done')].flatMap(listItems),
    checks: isCheckpoint ? [] : checksOf(runsIn(bodyOf(verify, line).blocks, true), note),
  };
}
