const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 60_000;
/** A service that lasted this much longer than its pause had started well. */
const STEADY_MS = 60_000;
const FAILURES_WORTH_TELLING = 3;

/** When to start a service again: at once the first time, and less often while it keeps ending. */
export class BackOff {
  private failures = 0;
  private dueAt = -Infinity;

  constructor(private readonly now = (): number => performance.now()) {}

  /** To be asked only while the service is down. */
  isDue(): boolean {
    if (this.now() > this.dueAt + STEADY_MS) this.failures = 0;
    return this.now() >= this.dueAt;
  }

  keepsFailing(): boolean {
    return this.failures >= FAILURES_WORTH_TELLING;
  }

  tried(): void {
    this.dueAt = this.now() + Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** this.failures++);
  }
}
