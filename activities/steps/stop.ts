import { jobsDir, type Run } from '../../src/store/runs';
import { type JobLabel, liveJobs, stopJob } from '../../src/jobs/job';

/** Returns once no process of these jobs remains. */
export async function stopJobs(run: Run, matches: (label: JobLabel, dir: string) => boolean): Promise<void> {
  const jobs = liveJobs(jobsDir(run)).filter(({ label, dir }) => matches(label, dir));
  await Promise.all(jobs.map(({ dir }) => stopJob(dir)));
}
