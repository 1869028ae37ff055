// A simulated user, who starts the run, watches it, answers its gates, and repeats a command that was killed.
import { setTimeout as sleep } from 'node:timers/promises';
import { markedProcesses, send } from './processes.mjs';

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
  #commandsToDouble = 0;
  #wantsToCancel = false;
  #attempt = 1;

  constructor(sandbox, signal) {
    this.sandbox = sandbox;
    this.signal = signal;
  }

  get run() {
    return `r${this.#attempt}`;
  }

  openSecondTerminal() {
    this.#commandsToDouble = 2;
    return this.#interruptWatch();
  }

  decideToCancel() {
    this.#wantsToCancel = true;
    return this.#interruptWatch();
  }

  /** Presses Ctrl-C in `watch`, so that the next command is typed now. */
  async #interruptWatch() {
    const running = await markedProcesses(this.sandbox.mark);
    for (const one of running) if (/cli\.js watch/.test(one.command)) send(one, 'SIGINT');
  }

  async #type(...args) {
    const doubled = this.#commandsToDouble-- > 0;
    const commands = Array.from({ length: doubled ? 2 : 1 }, () => this.sandbox.cli(...args));
    if (doubled) this.sandbox.record({ event: 'fault', kind: 'two CLIs', detail: args[0] });
    const results = await Promise.all(commands);
    return results.find(({ code }) => code === 0) ?? results[0];
  }

  /** A `run` command that is killed early starts nothing, but may use up the id. The next then asks for a new one. */
  async #start() {
    while (!this.signal.aborted) {
      const { code, stderr } = await this.#type('run', this.sandbox.graphFile, '--id', this.run, '--detach');
      if (code === 0 || (await this.#exists())) return;
      if (stderr.includes('needs a new --id')) this.#attempt++;
    }
  }

  /** `status` exits with 2 if there is no such run. If it is killed or exits with 1, ask again. */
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

  /** Returns when the run has ended, or waits at a kind of gate that no scenario should open. */
  async runToEnd() {
    await this.#start();
    while (!this.signal.aborted) {
      if (this.#wantsToCancel) {
        this.sandbox.record({ event: 'cancel' });
        await this.#type('cancel', '--run', this.run);
      }
      const status = await this.#watch();
      if (!status) await sleep(50);
      else if (ENDED.includes(status.state) || status.gates.some(({ kind }) => !ANSWERS[kind])) return;
      for (const gate of status?.gates ?? []) await this.#type(...ANSWERS[gate.kind](gate), '--run', this.run);
    }
  }
}
