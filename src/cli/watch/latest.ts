import { narratorOf } from '../../agents/readable';
import { liveJobs, type Job } from '../../jobs/job';
import { outputTail } from '../../jobs/output';
import { jobsDir, type Run } from '../../store/runs';
import { head } from '../../text/excerpt';

const TAIL_BYTES = 64 * 1024;
const LONGEST_LINE = 400;

function lastWords(job: Job): string | undefined {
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
      const words = lastWords(job);
      const action = !words ? title : kind === 'implement' ? words : `${title}: ${words}`;
      return [node, head(action, LONGEST_LINE)];
    }),
  );
}
