import { changeOf } from '../../api/diff';
import { latestActions } from '../../api/logs';
import { readPlan, type Run } from '../../api/runs';
import { messageOf } from '../../errors';
import type { GateStatus, Status } from '../../policy/status';
import { shortList } from '../../text/excerpt';
import { type Dialog, dialogItems, type DialogResult, type Key, press, syncDialog } from '../../views/dialog';
import { type FrameInput, frameOf } from '../../views/live';
import { titlesOf } from '../../views/table';
import { parseBudget } from '../../graph/budget';
import { stdoutScreen } from '../screen';
import type { Display } from './display';
import { openPrompt, type Prompt } from './prompt';

const MESSAGE_MS = 10_000;

async function submit(run: Run, result: DialogResult, warn: (line: string) => void): Promise<Status> {
  const { activate, decide } = await import('../../api/steer');
  if (result.kind === 'activate') return activate(run, result.nodes);
  const { gate, action, text } = result;
  const detail = text === '' ? {} : gate.kind === 'budget' ? { budget: parseBudget(text) } : { text };
  if (gate.kind === 'proposal')
    return (await import('../../api/pull/follow')).decideProposal(run, { gate: gate.id, action, ...detail });
  return decide(run, { gate: gate.id, action, ...detail }, { warn });
}

const resultText = (result: DialogResult): string =>
  result.kind === 'activate' ? `activate ${shortList(result.nodes)}` : `${result.action} at ${result.gate.id}`;

/** The table that is redrawn in place, with the prompt under it if `interactive`. */
export class LiveDisplay implements Display {
  private readonly prompt: Prompt;
  private status?: Status;
  private dialog?: Dialog;
  private pages = 1;
  /** While a decision is being sent, nothing more is asked. */
  private sending = false;
  private outcome?: { text: string; until: number };
  private problem?: string;
  private actions: Pick<FrameInput, 'latest' | 'latestOfRun'> = {};
  private titles?: { plan: string; byNode?: Map<string, string> };
  private diff?: { gate: string; text?: string };

  constructor(
    private readonly run: Run,
    private readonly interactive: boolean,
    onLeave: () => void,
  ) {
    this.prompt = openPrompt({ onKey: interactive ? (key) => this.onKey(key) : undefined, onLeave });
  }

  update(status: Status): void {
    this.status = status;
    const actions = latestActions(this.run);
    const latest = new Map([...actions].filter((entry): entry is [string, string] => entry[0] !== null));
    this.actions = { latest, latestOfRun: actions.get(null) };
    if (this.titles?.plan !== status.plan) this.inBackground(this.loadTitles(status.plan));
    if (this.interactive && !this.sending) {
      const asked = this.dialog?.item;
      this.dialog = syncDialog(this.dialog, dialogItems(status.gates));
      if (asked?.kind === 'gate' && asked.id !== this.dialog?.item.id)
        this.say(`${asked.id} was answered elsewhere.`, MESSAGE_MS);
    }
    this.draw();
  }

  showProblem(message: string | undefined): void {
    this.problem = message;
    this.draw();
  }

  close(): Promise<void> {
    return this.prompt.close();
  }

  /** Shown until the next key, or for `ms` at most. */
  private say(text: string, ms = Infinity): void {
    this.outcome = { text, until: Date.now() + ms };
  }

  private onKey(key: Key): void {
    if (this.status && this.dialog) {
      const next = press(this.dialog, key, dialogItems(this.status.gates), this.pages);
      this.outcome = undefined;
      if ('item' in next) this.dialog = next;
      else void this.send(next);
    }
    this.draw();
  }

  private async send(result: DialogResult): Promise<void> {
    const { dialog } = this;
    this.dialog = undefined;
    this.sending = true;
    this.say(`Sending: ${resultText(result)} …`);
    try {
      let warning: string | undefined;
      this.status = await submit(this.run, result, (line) => (warning = line));
      this.outcome = undefined;
      if (warning) this.say(warning);
    } catch (error) {
      // What was typed is offered again.
      this.dialog = dialog;
      this.say(messageOf(error));
    }
    this.sending = false;
    this.dialog = syncDialog(this.dialog, dialogItems(this.status!.gates));
    this.draw();
  }

  private async loadTitles(plan: string): Promise<void> {
    const titles: typeof this.titles = (this.titles = { ...this.titles, plan });
    const { graph } = await readPlan(this.run, plan);
    titles.byNode = titlesOf(graph);
  }

  private async loadDiff(status: Status, gate: GateStatus): Promise<void> {
    const diff: typeof this.diff = (this.diff = { gate: gate.id });
    if (gate.commit) diff.text = (await changeOf(this.run, status, gate.id))?.diff;
  }

  private inBackground(loading: Promise<void>): void {
    void loading.catch((error) => this.say(messageOf(error))).then(() => this.draw());
  }

  private draw(): void {
    const { status, dialog, sending } = this;
    if (!status) return;
    const item = dialog?.item;
    if (item?.kind === 'gate' && this.diff?.gate !== item.id) this.inBackground(this.loadDiff(status, item.gate));
    const view = { status, dialog, sending, now: Date.now(), titles: this.titles?.byNode, diff: this.diff?.text };
    const message = this.outcome && view.now < this.outcome.until ? this.outcome.text : this.problem;
    const frame = frameOf({ ...view, ...this.actions, message }, stdoutScreen());
    this.pages = frame.pages;
    this.prompt.setLine(dialog?.typing?.text ?? '');
    this.prompt.draw(frame);
  }
}
