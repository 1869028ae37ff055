// The person at the keyboard: starts the run, watches it, answers its gates, and types again when a command dies.
import { setTimeout as sleep } from 'node:timers/promises';
import { processesMarked, send } from './processes.mjs';

const ENDED = ['done', 'cancelled', 'failed'];
const ANSWERS = {
  activation: ({ node }) => ['activate', node],
  question: ({ id }) => ['answer', id, 'THE-ANSWER'],
  manual: ({ id }) => ['approve', id],
};

export class User {
  /** The last status that a command printed. */
  status;
  /** Gates that were seen open and then closed. */
  closedGates = [];
  /** How many of the next commands are typed in two terminals at once. */
  #doubles = 0;
  #cancels = false;
  #attempt = 1;

  constructor(sandbox, signal) {
    this.sandbox = sandbox;
    this.signal = signal;
  }

  get run() {
    return `r${this.#attempt}`;
  }

  openSecondTerminal() {
    this.#doubles = 2;
    return this.#leaveWatch();
  }

  decideToCancel() {
    this.#cancels = true;
    return this.#leaveWatch();
  }

  /** Ctrl-C. */
  async #leaveWatch() {
    const running = await processesMarked(this.sandbox.mark);
    for (const one of running) if (/cli\.js watch/.test(one.command)) send(one, 'SIGINT');
  }

  async #type(...args) {
    const doubled = this.#doubles-- > 0;
    const commands = Array.from({ length: doubled ? 2 : 1 }, () => this.sandbox.cli(...args));
    if (doubled) this.sandbox.note({ event: 'fault', kind: 'two CLIs', detail: args[0] });
    const results = await Promise.all(commands);
    return results.find(({ code }) => code === 0) ?? results[0];
  }

  /** A `run` that is killed early leaves no run. It may have used up its id, and then says so. */
  async #start() {
    while (!this.signal.aborted) {
      const { code, stderr } = await this.#type('run', this.sandbox.graphFile, '--id', this.run, '--detach');
      if (code === 0 || (await this.#exists())) return;
      if (stderr.includes('needs a new --id')) this.#attempt++;
    }
  }

  async #exists() {
    for (;;) {
      const { code } = await this.sandbox.cli('status', '--run', this.run);
      if (code !== null && code !== 1) return code !== 2;
      if (this.signal.aborted) return false;
    }
  }

  async #watch() {
    const { code, stdout } = await this.#type('watch', '--run', this.run, '--until', 'gate', '--json');
    const status = code === null || stdout === '' ? undefined : JSON.parse(stdout);
    if (!status?.state) return undefined;
    const isOpen = (gate) => status.gates.some(({ id }) => id === gate.id);
    this.closedGates.push(...(this.status?.gates ?? []).filter((gate) => !isOpen(gate)));
    return (this.status = status);
  }

  /** Returns when the run has ended, or stands at a gate that nothing in the scenario calls for. */
  async seeThrough() {
    await this.#start();
    while (!this.signal.aborted) {
      if (this.#cancels) {
        this.sandbox.note({ event: 'cancel' });
        await this.#type('cancel', '--run', this.run);
      }
      const status = await this.#watch();
      if (!status) await sleep(50);
      else if (ENDED.includes(status.state) || status.gates.some(({ kind }) => !ANSWERS[kind])) return;
      for (const gate of status?.gates ?? []) await this.#type(...ANSWERS[gate.kind](gate), '--run', this.run);
    }
  }
}
