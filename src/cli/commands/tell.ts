import * as api from '../../api/tell';
import { badInput } from '../../errors';
import { nodeNamed } from '../../policy/targets';
import { toldAllText, toldNodeText } from '../../views/told';
import type { RunFlag } from '../flags';
import { warn } from '../output';
import { printEffect, runToSteer } from '../steering';

export async function tell(words: string[], flags: RunFlag & { all?: boolean }): Promise<void> {
  const { run, status } = await runToSteer(flags);
  const [first = '', ...rest] = words;
  if (flags.all) {
    if (rest.length > 0 && status.nodes.some(({ id }) => id === first))
      throw badInput(`Name ${first} or give --all, not both. If the text begins with that word, put it in quotes.`);
    const after = await api.tell(run, { all: true, text: words.join(' ') }, { tell: warn });
    return printEffect(flags, after, toldAllText(after));
  }
  if (rest.length === 0) throw badInput("Give a node and a text, as in `execgraph tell api 'Use UTC.'`, or --all.");
  const after = await api.tell(run, { node: first, text: rest.join(' ') }, { tell: warn });
  printEffect(flags, after, toldNodeText(after, nodeNamed(after, nodeNamed(after, first).lands_with ?? first)));
}
