// The processes of one job, found by ancestry and by tag, and never by name or working directory.
import { setTimeout as sleep } from 'node:timers/promises';
import { isAlive, type Process, processesSince, type ProcessId, sendSignal } from '../os/processes';
import { readJobRecord } from './folder';
import type { Claim } from './model';

const PAUSE_WAIT_MS = 500;

export class ProcessTree {
  /** The members at the last scan. They stay members when they lose their parent and have dropped the tag. */
  private known: ProcessId[];

  /** `program` must have been alive a moment ago: its process group is taken to be the job's. */
  constructor(
    private readonly claim: Claim,
    program?: ProcessId,
  ) {
    this.known = program ? [program] : [];
  }

  /** The tree as a process other than the supervisor finds it. */
  static find(dir: string, claim: Claim): ProcessTree {
    const program = readJobRecord(dir, 'program');
    return new ProcessTree(claim, program && isAlive(program) ? program : undefined);
  }

  /** Oldest first. */
  members(): Process[] {
    const { supervisor, tag } = this.claim;
    const candidates = processesSince(supervisor, tag).filter(({ pid }) => pid !== process.pid);
    const starts = new Map(candidates.map(({ pid, start }) => [pid, start]));
    // A member that has just died still names its group, unless another process has its pid by now.
    const pids = new Set(this.known.filter(({ pid, start }) => (starts.get(pid) ?? start) === start).map((p) => p.pid));
    for (const { pid, tagged } of candidates) if (tagged) pids.add(pid);
    for (let before = 0; before < pids.size;) {
      before = pids.size;
      for (const { pid, parent, group } of candidates) if (pids.has(parent) || pids.has(group)) pids.add(pid);
    }
    const members = candidates.filter(({ pid }) => pids.has(pid)).sort((a, b) => a.start - b.start || a.pid - b.pid);
    this.known = members;
    return members;
  }

  /** Returns the members that the signal reached. */
  signal(signal: NodeJS.Signals): Process[] {
    return this.members().filter((member) => sendSignal(member, signal));
  }

  waitUntilEmpty(limitMs: number): Promise<void> {
    return waitWhile(() => this.members().length > 0, limitMs);
  }

  /** Kills until a scan finds no process, since one may fork between being found and being killed. */
  async killAll(): Promise<void> {
    const refused = new Set<number>();
    for (;;) {
      const members = this.members().filter(({ pid }) => !refused.has(pid));
      if (members.length === 0) return;
      // One that runs as another user can't be killed, and must not hold us for ever.
      for (const member of members) if (!sendSignal(member, 'SIGKILL')) refused.add(member.pid);
      await sleep(2);
    }
  }

  async whilePaused(action: () => void): Promise<void> {
    try {
      await waitWhile(() => this.signal('SIGSTOP').some(({ paused }) => !paused), PAUSE_WAIT_MS);
      action();
    } finally {
      this.signal('SIGCONT');
    }
  }
}

async function waitWhile(condition: () => boolean, limitMs: number): Promise<void> {
  const deadline = performance.now() + limitMs;
  for (let ms = 1; condition() && performance.now() < deadline; ms = Math.min(2 * ms, 50)) await sleep(ms);
}

/** Whether any process of the job remains. */
export function isLive(dir: string): boolean {
  const claim = readJobRecord(dir, 'claim');
  if (!claim || readJobRecord(dir, 'end')) return false;
  return isAlive(claim.supervisor) || ProcessTree.find(dir, claim).members().length > 0;
}
