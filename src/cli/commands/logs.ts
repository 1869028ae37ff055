import { type JobReader, jobsOf, logLines, readJobs, type Stream, STREAMS } from '../../api/logs';
import { runsBefore } from '../../api/runs';
import type { Job } from '../../policy/jobs';
import { workingNode } from '../../policy/node-names';
import { hasEnded } from '../../policy/status';
import { shortList } from '../../text/excerpt';
import { endText, jobFooting, jobHeading } from '../../views/logs';
import type { RunFlag } from '../flags';
import { print, printJson, warn } from '../output';
import { readRun } from '../reading';
import { show, stdoutScreen } from '../screen';

type LogsFlags = RunFlag & { follow?: boolean; raw?: boolean };

async function jobDocument(job: Job, raw?: boolean): Promise<object> {
  const { label, startedAt, end } = job;
  const lines: string[] = [];
  for (const stream of STREAMS) for await (const line of logLines(job, stream, raw)) lines.push(line);
  const times = { started_at: new Date(startedAt), ended_at: end ? new Date(end.endedAt) : null };
  return {
    kind: label.kind,
    title: label.title,
    agent: label.agent ?? null,
    ...times,
    end: end ? endText(end) : null,
    lines,
  };
}

/** Prints jobs' lines, with a heading whenever they come from another job. With `raw`, stdout is theirs alone. */
class Printer implements JobReader {
  private current?: string;
  private readonly screen = stdoutScreen();

  constructor(private readonly raw?: boolean) {}

  async job(job: Job, follow?: AbortSignal): Promise<void> {
    this.printHeading(job);
    const printStream = async (stream: Stream): Promise<void> => {
      for await (const line of logLines(job, stream, this.raw, follow)) {
        this.printHeading(job);
        (this.raw && stream === 'stderr' ? warn : print)(line);
      }
    };
    if (follow) await Promise.all(STREAMS.map(printStream));
    else for (const stream of STREAMS) await printStream(stream);
  }

  end(job: Job): void {
    if (!job.end || this.raw) return;
    this.printHeading(job);
    show(jobFooting(job.end, this.screen));
  }

  private printHeading(job: Job): void {
    if (this.raw || this.current === job.dir) return;
    show(`${this.current ? '\n' : ''}${jobHeading(job, this.screen)}`);
    this.current = job.dir;
  }
}

export async function logs(id: string, flags: LogsFlags): Promise<void> {
  const { run, status } = await readRun(flags);
  const node = workingNode(status, id)?.id ?? null;
  const earlier = runsBefore(run).flatMap((one) => (jobsOf(one.run, node).length > 0 ? one.run.id : []));
  if (earlier.length > 0 && !flags.raw)
    warn(`Earlier runs have logs of it too. Add --run with one of: ${shortList(earlier)}.`);
  if (flags.json) {
    const jobs = await Promise.all(jobsOf(run, node).map((job) => jobDocument(job, flags.raw)));
    printJson({ run: run.id, node, jobs });
  } else if ((await readJobs(run, node, new Printer(flags.raw), flags.follow)) === 0) {
    const elsewhere = run.record.remote ? ' Logs stay on the host that did the work.' : '';
    const cleaned = hasEnded(status) ? ', or `execgraph clean` has removed its logs' : '';
    warn(`No agent or check has run for ${node ?? 'the run itself'} on this machine${cleaned}.${elsewhere}`);
  }
}
