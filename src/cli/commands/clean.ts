import { type Leftovers, leftoversOf, removeLeftovers } from '../../api/clean';
import { abandonedSessions, removeSession } from '../../api/planner/session';
import { listRuns, openRepository, pickRun, readStatus, type Run } from '../../api/runs';
import { badInput } from '../../errors';
import { hasEnded } from '../../policy/status';
import { shellWord } from '../../text/escape';
import { confirm } from '../confirm';
import type { RunFlag } from '../flags';
import { print, printJson } from '../output';

interface CleanFlags extends RunFlag {
  yes?: boolean;
  dryRun?: boolean;
  unlanded?: boolean;
}

const sizeText = (bytes: number): string =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

const leftoversLines = ({ run, folders, unlanded }: Leftovers, flags: CleanFlags): string[] => [
  ...folders.map(({ kind, bytes, path }) => `remove  ${run}: ${kind}, ${sizeText(bytes)}, in ${path}`),
  ...unlanded.map((place) => `${flags.unlanded ? 'DELETE' : 'keep  '}  ${run}: unlanded work at ${place}`),
];

async function endedRuns(id: string | undefined): Promise<Run[]> {
  const repo = await openRepository();
  const ended = [];
  for (const run of id === undefined ? await listRuns(repo) : [await pickRun(repo, id)]) {
    if (hasEnded(await readStatus(run))) ended.push(run);
    else if (id !== undefined)
      throw badInput(`The run ${id} is still open. End it first with \`execgraph cancel --run ${shellWord(id)}\`.`);
  }
  return ended;
}

async function agreed({ yes, dryRun, json }: CleanFlags): Promise<boolean> {
  if (dryRun || yes || json || !process.stdin.isTTY) return Boolean(yes) && !dryRun;
  return confirm('Go ahead?');
}

export async function clean(flags: CleanFlags): Promise<void> {
  const runs = await endedRuns(flags.run);
  const found = [];
  for (const run of runs) found.push(await leftoversOf(run));
  const planning = flags.run === undefined ? abandonedSessions(await openRepository()) : [];
  const anything =
    planning.length > 0 ||
    found.some(({ folders, unlanded }) => folders.length > 0 || (flags.unlanded && unlanded.length > 0));
  const lines = found.flatMap((leftovers) => leftoversLines(leftovers, flags));
  lines.push(...planning.map((dir) => `remove  an unfinished draft or refine, and stop its planner, in ${dir}`));
  if (!flags.json && lines.length > 0) print(lines.join('\n'));
  const removed = anything && (await agreed(flags));
  if (removed) for (const run of runs) await removeLeftovers(run, { unlanded: flags.unlanded ?? false });
  if (removed) for (const dir of planning) await removeSession(dir);
  if (flags.json) printJson({ removed, runs: found, ...(planning.length > 0 && { planning }) });
  else if (!anything) print('There is nothing to remove.');
  else print(removed ? 'Removed. Branches and reports remain.' : 'Nothing was removed. To remove it, add --yes.');
}
