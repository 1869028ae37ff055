import { changeOf } from '../../api/diff';
import { failed } from '../../errors';
import { printable } from '../../text/escape';
import { paintDiffLine } from '../../views/diff';
import { linesOf } from '../../views/screen';
import type { RunFlag } from '../flags';
import { printJson, warn } from '../output';
import { readRun } from '../reading';
import { onTerminal, show, stdoutScreen } from '../screen';

export async function diff(id: string | undefined, flags: RunFlag): Promise<void> {
  const { run, status } = await readRun(flags);
  const change = await changeOf(run, status, id);
  if (flags.json) return printJson({ run: run.id, ...(change ?? { node: id ?? null, diff: '' }) });
  if (!change?.diff) return warn(id === undefined ? 'Nothing has landed.' : `${id} has no change so far.`);

  // Line endings are kept, so that what is piped still applies as a patch.
  const patch = change.diff.split('\r\n').map(printable).join('\r\n');
  const screen = stdoutScreen();
  if (onTerminal())
    show(
      linesOf(patch)
        .map((line) => paintDiffLine(line, screen))
        .join('\n'),
    );
  else process.stdout.write(patch);

  const exact = `\`git diff ${change.from} ${change.to}\``;
  if (!change.landed) warn(`This work of ${change.node} has not landed.`);
  if (patch !== change.diff) warn(`Control characters are shown as escapes. ${exact} has the exact bytes.`);
  if (change.redacted) warn(`Likely credentials are hidden, so this does not apply as a patch. ${exact} shows them.`);
  if (change.truncated) throw failed(`The diff is cut short here. ${exact} shows all of it.`);
}
