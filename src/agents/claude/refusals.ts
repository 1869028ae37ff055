// What Claude Code refused to do, from its events.
import { relative, resolve } from 'node:path';
import { head, oneLine, shortList } from '../../text/excerpt';
import { listAt, textAt, valueAt } from '../../text/json';
import type { Reading } from '../adapter';

export const EDIT_TOOLS = ['Edit', 'Write'];
const REASON_LIMIT = 200;

export const blocksOf = (event: unknown): unknown[] => listAt(event, 'message', 'content');

interface Attempt {
  kind: 'edit' | 'command';
  /** A path in the workspace, or a command. */
  subject: string;
  outcome?: { kind: 'done' } | { kind: 'failed' | 'refused'; answer: string };
}

export class Refusals {
  private readonly attempts = new Map<unknown, Attempt>();

  constructor(private readonly workspace: string) {}

  observe(event: unknown): void {
    for (const block of blocksOf(event)) {
      const started = this.attemptOf(block);
      if (started) this.attempts.set(valueAt(block, 'id'), started);
      const ended = this.attempts.get(valueAt(block, 'tool_use_id'));
      if (!ended) continue;
      const answer = (textAt(block, 'content') ?? '').replace(/<\/?tool_use_error>/g, '');
      // A tool that a rule has taken away is not among `permission_denials`.
      const kind = answer.startsWith('Error: No such tool') ? 'refused' : 'failed';
      ended.outcome = valueAt(block, 'is_error') === true ? { kind, answer } : { kind: 'done' };
    }
    for (const denial of listAt(event, 'permission_denials')) {
      const outcome = this.attempts.get(valueAt(denial, 'tool_use_id'))?.outcome;
      if (outcome?.kind === 'failed') outcome.kind = 'refused';
    }
  }

  /** What was refused at first and done later is left out. */
  summary(): Pick<Reading, 'editsDenied' | 'refused'> {
    const attempts = [...this.attempts.values()];
    const standing = new Map<string, { kind: Attempt['kind']; answer: string }>();
    for (const { kind, subject, outcome } of attempts) {
      if (outcome?.kind === 'refused') standing.set(subject, { kind, answer: outcome.answer });
      else standing.delete(subject);
    }
    const refused = [...standing].map(([subject, { kind }]) =>
      kind === 'edit' ? `writing ${subject}` : `running \`${subject}\``,
    );
    const edits = [...standing].filter(([, { kind }]) => kind === 'edit');
    const [, last] = edits.at(-1) ?? [];
    if (!last || attempts.some(({ kind, outcome }) => kind === 'edit' && outcome?.kind === 'done')) return { refused };
    const paths = shortList(edits.map(([path]) => path));
    return {
      refused,
      editsDenied: `Claude Code refused all its edits (${paths}): ${head(oneLine(last.answer), REASON_LIMIT)}`,
    };
  }

  private attemptOf(block: unknown): Attempt | undefined {
    const name = textAt(block, 'name') ?? '';
    if (name === 'Bash') return { kind: 'command', subject: textAt(block, 'input', 'command') ?? '' };
    if (!EDIT_TOOLS.includes(name)) return undefined;
    const path = relative(this.workspace, resolve(this.workspace, textAt(block, 'input', 'file_path') ?? ''));
    return path === '' || path.split('/')[0] === '..' ? undefined : { kind: 'edit', subject: path };
  }
}
