// All that a build says about a run, through the CLI and through the API. None of it starts a service.
import { join } from 'node:path';
import { exec, type Site, type Trial } from '../support/cli';
import { jsonOf } from './json';

/** Runs one of `programs/` in the site's repository, with the API of the given build. */
export function runProgram(name: string, build: string, site: Site, ...args: string[]): Promise<any> {
  const program = [join(__dirname, 'programs', name), join(build, 'dist/index.js'), ...args];
  return jsonOf(exec(process.execPath, program, { cwd: site.repo.root, env: site.env }));
}

/** The report of an open run counts up to the moment of writing. */
function withoutClock(report: any): any {
  if (report.ended_at !== null) return report;
  const { as_of, audit } = report;
  return {
    ...report,
    as_of: typeof as_of,
    audit: { ...audit, work_ms: typeof audit.work_ms, elapsed_ms: typeof audit.elapsed_ms },
  };
}

/** The JSON of each reading command, by the command. */
export async function readRun(trial: Trial, nodes: string[]): Promise<Record<string, any>> {
  // The first release left out the changes of an agent at work, which was wrong.
  const { nodes: statuses } = await trial.status();
  const isWorking = (node: string) =>
    statuses.some(({ id, step }) => id === node && ['implement', 'fix'].includes(step));
  const ofNodes = nodes.flatMap((node) => [...(isWorking(node) ? [] : [`diff ${node}`]), `logs ${node}`]);
  const readings = ['status', 'report', 'diff', 'logs run', ...ofNodes].map(async (line) => {
    const [command, ...args] = line.split(' ');
    const json = await jsonOf(trial.cli(command, ...args, '--json'));
    return [line, command === 'report' ? withoutClock(json) : json];
  });
  return Object.fromEntries(await Promise.all(readings));
}
