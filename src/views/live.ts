// One frame of `watch` on a terminal. It never outgrows the screen, since only what is on it can be redrawn.
import type { Action, GateStatus, Status } from '../policy/status';
import { head, plural } from '../text/excerpt';
import { choicesOf, textLabel, topicsOf, type Dialog } from './dialog';
import { briefDiff, paintDiffLine } from './diff';
import { commandLines, gateHeading, gatesLines, heading } from './gates';
import { fit, inline, linesOf, spaced, wrap, type Screen } from './screen';
import { headlines, noticeLines, noticesOf } from './status';
import { shortTableLines, type Details } from './table';

export interface Scene extends Details {
  status: Status;
  now: number;
  /** Absent where there is no gate, or nobody to ask. */
  dialog?: Dialog;
  /** An answer is on its way. */
  sending?: boolean;
  /** Of the commit that the gate being asked shows. */
  diff?: string;
  /** What came of the last key, or trouble with the services. */
  message?: string;
  /** What the run's own checks or review last said. */
  latestOfRun?: string;
}

export interface Frame {
  /** The cursor belongs at the end of the last of these. */
  above: string[];
  below: string[];
  /** How many pages the gate's question and diff take. */
  pages: number;
}

const LEAST_TABLE = 6;
const MOST_CHOICES = 8;
const MOST_NOTICES = 4;
/** In characters. Nobody pages through more, and it is laid out for every frame. */
const LONGEST_DIFF = 200_000;

const EFFECTS: Record<Action, string> = {
  activate: 'start the node',
  answer: 'send the agent an answer',
  approve: 'accept this and go on',
  reject: 'send it back for a fix',
  retry: 'try again',
  cut: 'drop the node from the run',
};

function choiceLines(dialog: Dialog, titles: Details['titles'], { colors }: Screen): string[] {
  const { topic, cursor, marked } = dialog;
  const choices = choicesOf(topic);
  const start = Math.max(choices.indexOf(cursor ?? '') - MOST_CHOICES + 1, 0);
  const shown = choices.slice(start, start + MOST_CHOICES);
  const widest = Math.max(...shown.map((choice) => inline(choice).length));
  const lines = shown.map((choice) => {
    const checkbox = topic.kind === 'gate' ? '' : `[${marked.includes(choice) ? 'x' : ' '}] `;
    const label = checkbox + inline(choice).padEnd(widest);
    const note = topic.kind === 'gate' ? EFFECTS[choice as Action] : inline(titles?.get(choice) ?? '');
    return `${choice === cursor ? colors.cyan(`› ${label}`) : `  ${label}`}  ${colors.dim(note)}`;
  });
  const hidden = choices.length - lines.length;
  return hidden > 0 ? [...lines, colors.dim(`  … and ${hidden} more`)] : lines;
}

function keysOf({ topic, typing }: Dialog, topics: number): string[] {
  const others = topics > 1 ? [`Tab next of ${topics}`] : [];
  if (typing) return ['Enter send', 'Esc other choices', ...others];
  const own = topic.kind === 'gate' ? ['Enter confirm'] : ['Space mark', 'a all', 'Enter start'];
  return ['↑↓ choose', ...own, ...others];
}

/** The question, the diff and the commands, a page at a time. */
function evidence(gate: GateStatus, diff: string, page: number, height: number, screen: Screen): [string[], number] {
  const question = linesOf(gate.question).flatMap((line) => wrap(line, screen.width, '  '));
  const changes = diff ? ['', ...linesOf(briefDiff(head(diff, LONGEST_DIFF))), ''] : [];
  const commands = commandLines(gate.commands, screen).flatMap((line) => wrap(line.trim(), screen.width, '    '));
  const lines = [...question, ...changes.map((line) => `  ${paintDiffLine(line, screen)}`), ...commands];
  if (lines.length <= height) return [lines, 1];
  const size = Math.max(height - 1, 1);
  const pages = Math.ceil(lines.length / size);
  const shown = Math.min(page, pages - 1);
  const part = lines.slice(shown * size, (shown + 1) * size);
  return [[...part, screen.colors.dim(`  … page ${shown + 1} of ${pages}: PgDn and PgUp turn it`)], pages];
}

/** What stands under the table. */
interface Foot {
  lines: string[];
  /** The line being typed, which the terminal wraps by itself. */
  input?: string;
  keys: string[];
  pages: number;
}

function footOf({ status, dialog, sending, diff = '', titles }: Scene, height: number, screen: Screen): Foot {
  if (!dialog) return { lines: sending ? [] : gatesLines(status.gates, screen).slice(0, height), keys: [], pages: 1 };
  const { topic, typing, page } = dialog;
  const keys = keysOf(dialog, topicsOf(status.gates).length);
  const choices = typing ? [] : choiceLines(dialog, titles, screen);
  if (topic.kind === 'activation') {
    const title = heading(`${plural(topic.nodes.length, 'node')} ready to start`, screen);
    const note = topic.nodes.length > 1 ? screen.colors.dim(' (those started together may overlap)') : '';
    return { lines: [title + note, ...choices], keys, pages: 1 };
  }
  const input = typing ? `${screen.colors.bold(`${textLabel(topic.gate, typing.action)}:`)} ${typing.text}` : undefined;
  const typed = input ? wrap(input, screen.width).length : 0;
  const [body, pages] = evidence(topic.gate, diff, page, height - choices.length - typed - 1, screen);
  return { lines: [gateHeading(topic.gate, screen), ...body, ...choices], input, keys, pages };
}

export function frameOf(scene: Scene, screen: Screen): Frame {
  const { status, now, message, latestOfRun } = scene;
  const { width, colors } = screen;
  const height = screen.height - 1;
  const top = headlines(status, now, screen);
  const notices = [
    ...noticeLines(noticesOf(status, now), screen).slice(0, MOST_NOTICES),
    ...(latestOfRun ? [colors.dim(`└ ${inline(latestOfRun)}`)] : []),
    ...noticeLines(message ? [message] : [], screen).slice(0, MOST_NOTICES),
  ];
  // Each part is followed by a blank line, and the last line names the keys.
  const room = height - spaced(top, notices).length - 3;
  const foot = footOf(scene, room - Math.min(LEAST_TABLE, status.nodes.length + 1), screen);
  const typed = foot.input ? wrap(foot.input, width).length : 0;
  const table = shortTableLines(status, room - foot.lines.length - typed, now, screen, scene);
  const lines = spaced(top, table, notices, foot.lines)
    .slice(-Math.max(height - typed - 1, 1))
    .map((line) => fit(line, width));
  const leave = foot.keys.length > 0 ? 'Ctrl-C leave' : 'Ctrl-C leaves the run going';
  const hint = fit(colors.dim([...foot.keys, leave].join(' · ')), width - 1);
  const { input, pages } = foot;
  return input ? { above: [...lines, input], below: [hint], pages } : { above: [...lines, hint], below: [], pages };
}
