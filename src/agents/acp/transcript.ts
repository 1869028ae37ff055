// Turns an ACP session's updates into the client's events.
import { writeSync } from 'node:fs';
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk' with { 'resolution-mode': 'import' };
import { head } from '../../text/excerpt';
import { textAt } from '../../text/json';
import type { ClientEvent } from './events';

const PROGRESS_EVERY_MS = 1000;
const TEXT_LIMIT = 64 * 1024;
const DETAIL_LIMIT = 1000;

interface Tool {
  kind: string;
  title: string;
  paths: string[];
  announced: boolean;
}

export class Transcript {
  private readonly tools = new Map<string, Tool>();
  private unfinishedLine = '';
  private printedAt = 0;

  print(event: ClientEvent): void {
    if (event.type !== 'progress') this.flush(this.unfinishedLine.length);
    this.write(event);
  }

  update(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      this.unfinishedLine += update.content.text;
      const { length } = this.unfinishedLine;
      this.flush(length > TEXT_LIMIT ? length : this.unfinishedLine.lastIndexOf('\n') + 1);
    } else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      this.followTool(update);
    } else if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD') {
      this.print({ type: 'cost', usd: update.cost.amount });
    }
    if (Date.now() - this.printedAt > PROGRESS_EVERY_MS) this.print({ type: 'progress' });
  }

  /** Each update holds only what changed, and a pending call may not know its own command yet. */
  followTool(update: ToolCallUpdate): Tool {
    const known = this.tools.get(update.toolCallId);
    const tool = {
      kind: update.kind ?? known?.kind ?? 'other',
      title: head(textAt(update.rawInput, 'command') ?? update.title ?? known?.title ?? '', DETAIL_LIMIT),
      paths: update.locations?.map(({ path }) => path) ?? known?.paths ?? [],
      announced: known?.announced ?? false,
    };
    this.tools.set(update.toolCallId, tool);
    if (!update.status || update.status === 'pending') return tool;
    if (!tool.announced) this.print({ type: 'tool', kind: tool.kind, title: tool.title, paths: tool.paths });
    tool.announced = true;
    if (update.status === 'in_progress') return tool;
    if (update.status === 'failed') {
      const output = update.content?.map((part) => textAt(part, 'content', 'text') ?? '').join('\n') ?? '';
      this.print({ type: 'tool_failed', output: head(output, DETAIL_LIMIT) });
    }
    this.tools.delete(update.toolCallId);
    return tool;
  }

  private flush(length: number): void {
    if (length > 0) this.write({ type: 'text', text: this.unfinishedLine.slice(0, length) });
    this.unfinishedLine = this.unfinishedLine.slice(length);
  }

  private write(event: ClientEvent): void {
    writeSync(1, `${JSON.stringify(event)}\n`);
    this.printedAt = Date.now();
  }
}
