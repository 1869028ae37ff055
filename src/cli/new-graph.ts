import { DEFAULT_GRAPH_FILE } from '../api/graph-file';
import { shellWord } from '../text/escape';

export const planCommand = (path: string): string =>
  path === DEFAULT_GRAPH_FILE ? 'execgraph plan' : `execgraph plan ${shellWord(path)}`;
