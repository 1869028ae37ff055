// A simulated user, who starts the run, watches it, answers its gates, and repeats a command that was killed.
import { setTimeout as sleep } from 'node:timers/promises';
import { markedProcesses, send } from './processes.mjs';

const ENDED = ['done', 'cancelled', 'failed'];
const ANSWERS = {
  activation: ({ node }) => ['activate', node],
  question: ({ id }) => ['answer', id, 'THE-ANSWER'],
  manual: ({ id }) => ['approve', id],
};
const isTerminated = ({ kind, question }) => kind === 'blocked' && question.includes('terminated in Temporal');
/** Faults can kill three attempts in a row. The oracle still objects to a kill that no fault made. */
const isOutOfAttempts = ({ kind, question }) => kind === 'blocked' && /^No attempt is left\..*SIGKILL/.test(question);
const commandFor = (gate) =>
  isTerminated(gate) || isOutOfAttempts(gate) ? ['retry', gate.id] : ANSWERS[gate.kind]?.(gate);

export class User {
  /** The last status that a command printed. */
  status;
  /** Gates that were seen open and then closed. */
  closedGates = [];
  /** How many of the next commands are typed in two terminals at once. */
  #commandsToDouble = 0;
  #wantsToCancel = false;
  #attempt = 1;
  /** A run that `followup` started, and named. */
  #followed;
  /** Whether the run exists, and no other is about to follow it. */
  isFollowing = false;
  /** Set when the run may end, or stop being usable, without the user's wish. */
  expectsToStartOver = false;
  /** A gate's id comes up again after a reset. */
  hasSeenReset = false;
  #away;
  #typing = Promise.resolve();

  constructor(sandbox, signal) {
    this.sandbox = sandbox;
    this.signal = signal;
  }

  get run() {
    return this.#followed ?? `r${this.#attempt}`;
  }

  follow(run) {
    [this.#followed, this.status, this.closedGates] = [run, undefined, []];
  }

  openSecondTerminal() {
    this.#commandsToDouble = 2;
    return this.#interruptWatch();
  }

  decideToCancel() {
    this.#wantsToCancel = true;
    return this.#interruptWatch();
  }

  /** Types nothing while `mishap` runs. */
  async whileAway(mishap) {
    let comeBack;
    this.#away = new Promise((resolve) => (comeBack = resolve));
    try {
      // A `watch` that is only now starting misses the first Ctrl-C.
      while (!this.signal.aborted && !(await Promise.race([this.#typing.then(() => true), sleep(100)])))
        await this.#interruptWatch();
      return await mishap();
    } finally {
      this.#away = undefined;
      comeBack();
    }
  }

  /** Presses Ctrl-C in `watch`, so that the next command is typed now. */
  async #interruptWatch() {
    const running = await markedProcesses(this.sandbox.mark);
    for (const one of running) if (/cli\.js watch/.test(one.command)) send(one, 'SIGINT');
  }

  async #type(...args) {
    while (this.#away) await this.#away;
    const doubled = this.#commandsToDouble-- > 0;
    const commands = Array.from({ length: doubled ? 2 : 1 }, () => this.sandbox.cli(...args));
    if (doubled) this.sandbox.record({ event: 'fault', kind: 'two CLIs', detail: args[0] });
    const results = await (this.#typing = Promise.all(commands));
    return results.find(({ code }) => code === 0) ?? results[0];
  }

  /** A `run` command that is killed early starts nothing, but may use up the id. The next then asks for a new one. */
  async #start(...flags) {
    while (!this.signal.aborted) {
      const { code, stderr } = await this.#type('run', this.sandbox.graphFile, '--id', this.run, '--detach', ...flags);
      if (code === 0 || (await this.#exists())) return void (this.isFollowing = true);
      if (stderr.includes('needs a new --id')) this.#attempt++;
    }
  }

  /** Does what `status` advises for a run that has ended early, or can't go on. */
  async #startOver() {
    const from = this.run;
    this.isFollowing = this.expectsToStartOver = false;
    while (!this.signal.aborted && !ENDED.includes((await this.sandbox.status(from))?.state))
      await this.#type('cancel', '--run', from);
    this.sandbox.record({ event: 'recovered' });
    this.follow(undefined);
    this.#attempt++;
    await this.#start('--from', from);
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
    while (this.#away) await this.#away;
    const { code, stdout, stderr } = await this.#type('watch', '--run', this.run, '--until', 'gate', '--json');
    if (stderr.includes("can't go on here")) return { state: 'elsewhere', gates: [] };
    const status = code === null || stdout === '' ? undefined : JSON.parse(stdout);
    if (!status?.state || status.run !== this.run) return undefined;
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
      while (this.#away) await this.#away;
      if (status?.run !== undefined && status.run !== this.run) continue;
      const isOver = status && [...ENDED, 'elsewhere'].includes(status.state);
      if (!status) await sleep(50);
      else if (isOver && status.state !== 'done' && this.expectsToStartOver && !this.#wantsToCancel)
        await this.#startOver();
      else if (ENDED.includes(status.state) || !status.gates.every(commandFor)) return void (this.isFollowing = false);
      for (const gate of status?.gates ?? []) {
        if (isTerminated(gate)) this.sandbox.record({ event: 'recovered' });
        await this.#type(...commandFor(gate), '--run', this.run);
      }
    }
  }
}
