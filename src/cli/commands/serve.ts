import open from 'open';
import { openRepository } from '../../api/runs';
import { addressOf, oneTimeAddress, startServing } from '../../web/serve';
import type { JsonFlag } from '../flags';
import { print, printJson, warn } from '../output';
import { onTerminal } from '../screen';

export async function serve(flags: JsonFlag & { port?: number; open: boolean }): Promise<void> {
  const { served, isNew } = await startServing(await openRepository(), flags.port);
  const url = addressOf(served);
  if (flags.json) printJson({ url });
  else print(url);
  warn(
    isNew
      ? 'Whoever has this address can steer your runs. Ctrl-C stops serving, and runs go on.'
      : 'Another `execgraph serve` is serving this repository there.',
  );
  // With no browser to open, the printed address is enough.
  if (flags.open && onTerminal()) (await open(await oneTimeAddress(served))).on('error', () => undefined);
}
