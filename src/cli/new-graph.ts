// What `init` and `import` do with the graph that they made.
import { writeFile } from 'node:fs/promises';
import { badInput, hasCode, messageOf } from '../errors';
import { DEFAULT_GRAPH_FILE } from '../api/graph-file';
import { shellWord } from '../text/escape';

export async function writeGraph(path: string, text: string, force = false): Promise<void> {
  try {
    await writeFile(path, text, { flag: force ? 'w' : 'wx' });
  } catch (error) {
    if (hasCode(error, 'EEXIST')) throw badInput(`${path} exists. Add --force to replace it, or give -o another file.`);
    throw badInput(
      `Cannot write ${path}: ${hasCode(error, 'ENOENT') ? 'its folder does not exist.' : messageOf(error)}`,
    );
  }
}

export const planCommand = (path: string): string =>
  path === DEFAULT_GRAPH_FILE ? 'execgraph plan' : `execgraph plan ${shellWord(path)}`;
