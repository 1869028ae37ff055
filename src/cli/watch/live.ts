import { messageOf } from '../../errors';
import type { GateStatus, Status } from '../../policy/status';
import { latestActions } from '../../api/logs';
import { readPlan, type Run } from '../../api/runs';
import { someOf } from '../../text/excerpt';
import { follow, press, topicsOf, type Dialog, type Key, type Order } from '../../views/dialog';
import { frameOf, type Scene } from '../../views/live';
import { parseBudget } from '../budget';
import { changeOf } from '../../api/diff';
import { stdoutScreen } from '../screen';
import type { Display } from './display';
import { openPrompt, type Prompt } from './prompt';

const MESSAGE_MS = 10_000;

async function submit(run: Run, order: Order): Promise<Status> {
  const { activate, decide } = await import('../../api/steer');
  if (order.kind === 'activate') return activate(run, order.nodes);
  const { gate, action, text } = order;
  const detail = text === '' ? {} : gate.kind === 'budget' ? { budget: parseBudget(text) } : { text };
  return decide(run, { gate: gate.id, action, ...detail });
}

const orderText = (order: Order): string =>
  order.kind === 'activate' ? `activate ${someOf(order.nodes)}` : `${order.action} at ${order.gate.id}`;

/** The table that is redrawn in place, with the prompt under it if `interactive`. */
export class LiveDisplay implements Display {
  private readonly prompt: Prompt;
  private status?: Status;
  private dialog?: Dialog;
  private pages = 1;
  /** While an order is on its way, nothing more is asked. */
  private sending = false;
  private outcome?: { text: string; until: number };
  private problem?: string;
  private actions: Pick<Scene, 'latest' | 'latestOfRun'> = {};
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
      const asked = this.dialog?.topic;
      this.dialog = follow(this.dialog, topicsOf(status.gates));
      if (asked?.kind === 'gate' && asked.id !== this.dialog?.topic.id)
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
      const next = press(this.dialog, key, topicsOf(this.status.gates), this.pages);
      this.outcome = undefined;
      if ('topic' in next) this.dialog = next;
      else void this.send(next);
    }
    this.draw();
  }

  private async send(order: Order): Promise<void> {
    const { dialog } = this;
    this.dialog = undefined;
    this.sending = true;
    this.say(`Sending: ${orderText(order)} …`);
    try {
      this.status = await submit(this.run, order);
      this.outcome = undefined;
    } catch (error) {
      // What was typed is offered again.
      this.dialog = dialog;
      this.say(messageOf(error));
    }
    this.sending = false;
    this.dialog = follow(this.dialog, topicsOf(this.status!.gates));
    this.draw();
  }

  private async loadTitles(plan: string): Promise<void> {
    const titles: typeof this.titles = (this.titles = { ...this.titles, plan });
    const { graph } = await readPlan(this.run, plan);
    titles.byNode = new Map(graph.nodes.map(({ id, title, goalCondition }) => [id, title ?? goalCondition]));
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
    const topic = dialog?.topic;
    if (topic?.kind === 'gate' && this.diff?.gate !== topic.id) this.inBackground(this.loadDiff(status, topic.gate));
    const scene = { status, dialog, sending, now: Date.now(), titles: this.titles?.byNode, diff: this.diff?.text };
    const message = this.outcome && scene.now < this.outcome.until ? this.outcome.text : this.problem;
    const frame = frameOf({ ...scene, ...this.actions, message }, stdoutScreen());
    this.pages = frame.pages;
    this.prompt.setLine(dialog?.typing?.text ?? '');
    this.prompt.draw(frame);
  }
}
