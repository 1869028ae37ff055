// What `execgraph serve` needs of this machine: its record, and the page's built files.
import { readFile } from 'node:fs/promises';
import { packageFile } from '../os/paths';

export { lastServed, recordServed, type Served } from '../store/served';

export const browserFile = (ending: 'js' | 'css'): Promise<string> =>
  readFile(packageFile(`dist/browser.${ending}`), 'utf8');
