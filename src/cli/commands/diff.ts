import { failed } from '../../errors';
import { paintDiffLine } from '../../views/diff';
import { linesOf } from '../../views/screen';
import { changeOf } from '../changes';
import { print, printJson, warn } from '../output';
import { readRun } from '../reading';
import { onTerminal, show, stdoutScreen } from '../screen';
import type { RunFlag } from '../usage/define';

export async function diff(id: string | undefined, flags: RunFlag): Promise<void> {
  const { run, status } = await readRun(flags);
  const change = await changeOf(run, status, id);
  if (flags.json) return printJson({ run: run.id, ...(change ?? { node: id ?? null, diff: '' }) });
  if (!change?.diff) return warn(id === undefined ? 'Nothing has landed.' : `${id} has no change, landed or saved.`);
  const screen = stdoutScreen();
  if (onTerminal())
    show(
      linesOf(change.diff)
        .map((line) => paintDiffLine(line, screen))
        .join('\n'),
    );
  else print(change.diff.replace(/\n$/, ''));
  if (!change.landed) warn(`This work of ${change.node} has not landed.`);
  if (change.truncated)
    throw failed(`The diff is cut short here. \`git diff ${change.from} ${change.to}\` shows all of it.`);
}
