// One frame of `watch` on a terminal. It never outgrows the screen, since only what is on it can be redrawn.
import type { Action, GateStatus, Status } from '../policy/status';
import { head, plural } from '../text/excerpt';
import { choicesOf, type Dialog, dialogItems, textLabel } from './dialog';
import { compactDiff, paintDiffLine } from './diff';
import { commandLines, gateHeading, gatesLines, gateText, heading } from './gates';
import { fit, inline, linesOf, type Screen, spaced, wrap } from './screen';
import { headlines, remarkLines, remarksOf } from './status';
import { type NodeDetails, shortTableLines } from './table';

export interface FrameInput extends NodeDetails {
  status: Status;
  now: number;
  /** Absent where there is no gate, or nobody to ask. */
  dialog?: Dialog;
  sending?: boolean;
  /** The diff of the current gate's commit. */
  diff?: string;
  /** The result of the last key, or an error from the server or the worker. */
  message?: string;
  /** The latest output of the base or final checks, or of the final review. */
  latestOfRun?: string;
}

export interface Frame {
  /** The cursor belongs at the end of the last of these. */
  above: string[];
  below: string[];
  /** How many pages the gate's question and diff take. */
  pages: number;
}

const MIN_TABLE_LINES = 6;
const MAX_CHOICES = 8;
const MAX_REMARKS = 4;
/** In characters. The diff is laid out for every frame, so its length is capped. */
const LONGEST_DIFF = 200_000;

const EFFECTS: Record<Action, string> = {
  activate: 'start the node',
  answer: 'send the agent an answer',
  approve: 'accept this and go on',
  reject: 'send it back for a fix',
  retry: 'try again',
  cut: 'drop the node from the run',
};

function choiceLines(dialog: Dialog, titles: NodeDetails['titles'], { colors }: Screen): string[] {
  const { item, cursor, marked } = dialog;
  const choices = choicesOf(item);
  const start = Math.max(choices.indexOf(cursor ?? '') - MAX_CHOICES + 1, 0);
  const shown = choices.slice(start, start + MAX_CHOICES);
  const widest = Math.max(...shown.map((choice) => inline(choice).length));
  const lines = shown.map((choice) => {
    const checkbox = item.kind === 'gate' ? '' : `[${marked.includes(choice) ? 'x' : ' '}] `;
    const label = checkbox + inline(choice).padEnd(widest);
    const note = item.kind === 'gate' ? EFFECTS[choice as Action] : inline(titles?.get(choice) ?? '');
    return `${choice === cursor ? colors.cyan(`› ${label}`) : `  ${label}`}  ${colors.dim(note)}`;
  });
  const hidden = choices.length - lines.length;
  return hidden > 0 ? [...lines, colors.dim(`  … and ${hidden} more`)] : lines;
}

function keysOf({ item, typing }: Dialog, items: number): string[] {
  const others = items > 1 ? [`Tab next of ${items}`] : [];
  if (typing) return ['Enter send', 'Esc other choices', ...others];
  const own = item.kind === 'gate' ? ['Enter confirm'] : ['Space mark', 'a all', 'Enter start'];
  return ['↑↓ choose', ...own, ...others];
}

/** The question, the diff and the commands, a page at a time. */
function gatePage(gate: GateStatus, diff: string, page: number, height: number, screen: Screen): [string[], number] {
  const question = linesOf(gateText(gate)).flatMap((line) => wrap(line, screen.width, '  '));
  const changes = diff ? ['', ...linesOf(compactDiff(head(diff, LONGEST_DIFF))), ''] : [];
  const commands = commandLines(gate.commands, screen).flatMap((line) => wrap(line.trim(), screen.width, '    '));
  const lines = [...question, ...changes.map((line) => `  ${paintDiffLine(line, screen)}`), ...commands];
  if (lines.length <= height) return [lines, 1];
  const size = Math.max(height - 1, 1);
  const pages = Math.ceil(lines.length / size);
  const shown = Math.min(page, pages - 1);
  const part = lines.slice(shown * size, (shown + 1) * size);
  return [[...part, screen.colors.dim(`  … page ${shown + 1} of ${pages}: PgDn and PgUp turn it`)], pages];
}

interface Footer {
  lines: string[];
  /** The line being typed, which the terminal wraps by itself. */
  input?: string;
  keys: string[];
  pages: number;
}

function footerOf({ status, dialog, sending, diff = '', titles }: FrameInput, height: number, screen: Screen): Footer {
  if (!dialog) return { lines: sending ? [] : gatesLines(status.gates, screen).slice(0, height), keys: [], pages: 1 };
  const { item, typing, page } = dialog;
  const keys = keysOf(dialog, dialogItems(status.gates).length);
  const choices = typing ? [] : choiceLines(dialog, titles, screen);
  if (item.kind === 'activation') {
    const title = heading(`${plural(item.nodes.length, 'node')} ready to start`, screen);
    const note = item.nodes.length > 1 ? screen.colors.dim(' (those started together may overlap)') : '';
    return { lines: [title + note, ...choices], keys, pages: 1 };
  }
  const input = typing ? `${screen.colors.bold(`${textLabel(item.gate, typing.action)}:`)} ${typing.text}` : undefined;
  const typed = input ? wrap(input, screen.width).length : 0;
  const [body, pages] = gatePage(item.gate, diff, page, height - choices.length - typed - 1, screen);
  return { lines: [gateHeading(item.gate, screen), ...body, ...choices], input, keys, pages };
}

export function frameOf(view: FrameInput, screen: Screen): Frame {
  const { status, now, message, latestOfRun } = view;
  const { width, colors } = screen;
  const height = screen.height - 1;
  const top = headlines(status, now, screen);
  const remarks = [
    ...remarkLines(remarksOf(status, now), screen).slice(0, MAX_REMARKS),
    ...(latestOfRun ? [colors.dim(`└ ${inline(latestOfRun)}`)] : []),
    ...remarkLines(message ? [message] : [], screen).slice(0, MAX_REMARKS),
  ];
  // Each part is followed by a blank line, and the last line names the keys.
  const room = height - spaced(top, remarks).length - 3;
  const footer = footerOf(view, room - Math.min(MIN_TABLE_LINES, status.nodes.length + 1), screen);
  const typed = footer.input ? wrap(footer.input, width).length : 0;
  const table = shortTableLines(status, room - footer.lines.length - typed, now, screen, view);
  const lines = spaced(top, table, remarks, footer.lines)
    .slice(-Math.max(height - typed - 1, 1))
    .map((line) => fit(line, width));
  const leave = footer.keys.length > 0 ? 'Ctrl-C leave' : 'Ctrl-C leaves the run going';
  const hint = fit(colors.dim([...footer.keys, leave].join(' · ')), width - 1);
  const { input, pages } = footer;
  return input ? { above: [...lines, input], below: [hint], pages } : { above: [...lines, hint], below: [], pages };
}
