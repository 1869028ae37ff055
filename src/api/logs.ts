// The jobs that ran on this machine, and what they printed. Every line is redacted.
import { narratorOf } from '../agents/readable';
import { type Job, listJobs, liveJobs } from '../jobs/job';
import { jobRedactor, outputLines, outputTail, type Stream, STREAMS } from '../jobs/output';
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
  for await (const line of outputLines(job.dir, stream, { follow })) {
    if (raw) yield redact(line);
    else if (stream === 'stderr') yield `[stderr] ${redact(line)}`;
    else yield* narrate(line);
  }
}

function lastLine(job: Job): string | undefined {
  const tail = outputTail(job.dir, 'stdout', TAIL_BYTES);
  // The first line may be cut, and the last not yet finished.
  const lines = tail.split('\n').slice(Buffer.byteLength(tail) > TAIL_BYTES - 4 ? 1 : 0, -1);
  const narrate = narratorOf(job);
  for (const line of lines.reverse()) {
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
