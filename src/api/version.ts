import { readFileSync } from 'node:fs';
import { packageFile } from '../os/paths';

export const version = (): string =>
  (JSON.parse(readFileSync(packageFile('package.json'), 'utf8')) as { version: string }).version;
