// The jobs that ran on this machine, and what they printed. Every line is stripped of colour codes, then redacted.
import { stripVTControlCharacters } from 'node:util';
import { narratorOf } from '../agents/readable';
import { type Job, listJobs, liveJobs } from '../jobs/job';
import { jobRedactor, outputLines, outputTail, sandboxRefusals, type Stream, STREAMS } from '../jobs/output';
import { hasEnded, type Status } from '../policy/status';
import { keyLineHider } from '../scan/hide';
import { followStatus } from '../store/records';
import { jobsDir, type Run } from '../store/runs';
import { head } from '../text/excerpt';

export { type Stream, STREAMS };

const TAIL_BYTES = 64 * 1024;
const LONGEST_LINE = 400;

/** Oldest first. `node` is null for the run's own jobs. */
export const jobsOf = (run: Run, node: string | null): Job[] =>
  listJobs(jobsDir(run)).filter(({ label }) => label.node === node);

/** An agent's events are put into words, unless `raw`. With `follow` it waits for more until that aborts. */
export async function* logLines(job: Job, stream: Stream, raw = false, follow?: AbortSignal): AsyncIterable<string> {
  const [redact, narrate] = [jobRedactor(job.dir), narratorOf(job)];
  const hideKeyLine = keyLineHider();
  for await (const printed of outputLines(job.dir, stream, { follow })) {
    const plain = hideKeyLine(stripVTControlCharacters(printed));
    // A progress bar redraws its line, and a terminal would show only the last state.
    const line = raw ? plain : plain.replace(/^.*\r(?=[^\r])/s, '');
    if (raw) yield redact(line);
    else if (stream === 'stderr') yield `[stderr] ${redact(line)}`;
    else yield* narrate(line);
  }
  if (stream === 'stderr') yield* sandboxRefusals(job.dir).map((refusal) => `[sandbox] ${refusal}`);
}

export interface JobReader {
  /** Reads the job's lines, and with `follow` those still to come, until that aborts. */
  job(job: Job, follow?: AbortSignal): Promise<void>;
  end(job: Job): void;
}

const isFinished = (status: Status, node: string | null): boolean =>
  hasEnded(status) || status.nodes.some(({ id, state }) => id === node && (state === 'done' || state === 'cut'));

/** Gives the reader each job once, and returns how many. With `follow`, it goes on until the node is finished. */
export async function readJobs(run: Run, node: string | null, reader: JobReader, follow = false): Promise<number> {
  const read = new Set<string>();
  const following = new Map<string, { stop: AbortController; drained: Promise<void> }>();
  for await (const status of followStatus(run)) {
    const last = !follow || isFinished(status, node);
    for (const job of jobsOf(run, node).filter(({ dir }) => !read.has(dir))) {
      const followed = following.get(job.dir);
      if (job.end || last) {
        followed?.stop.abort();
        await (followed?.drained ?? reader.job(job));
        reader.end(job);
        read.add(job.dir);
      } else if (!followed) {
        const stop = new AbortController();
        following.set(job.dir, { stop, drained: reader.job(job, stop.signal) });
      }
    }
    if (last) break;
  }
  return read.size;
}

/** What a job last said or did. */
export function lastLine(job: Job): string | undefined {
  const tail = outputTail(job.dir, 'stdout', TAIL_BYTES);
  // The first line may be cut, and the last not yet finished.
  const lines = tail.split('\n').slice(Buffer.byteLength(tail) > TAIL_BYTES - 4 ? 1 : 0, -1);
  const narrate = narratorOf(job);
  for (const line of lines.map(stripVTControlCharacters).map(keyLineHider()).reverse()) {
    const words = narrate(line).findLast((part) => part.trim() !== '');
    if (words) return words;
  }
  return undefined;
}

/** What the newest live job of each node last said or did. The run's own is under `null`. */
export function latestActions(run: Run): Map<string | null, string> {
  const jobs = liveJobs(jobsDir(run)).filter(({ label }) => label.kind !== 'notify');
  return new Map(
    jobs.map((job) => {
      const { node, kind, title } = job.label;
      const words = lastLine(job);
      const action = !words ? title : kind === 'implement' ? words : `${title}: ${words}`;
      return [node, head(action, LONGEST_LINE)];
    }),
  );
}
