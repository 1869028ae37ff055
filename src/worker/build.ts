import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { failed } from '../errors';
import { packageFile } from '../os/paths';

export const cliProgram = (): string => packageFile('dist/cli.js');
export const workflowBundle = (): string => packageFile('dist/workflows.js');
export const payloadConverterPath = (): string => packageFile('dist/payload-converter.js');

/** Names the code that a worker would run if it started now. */
export function currentBuild(): string {
  const hash = createHash('sha256');
  for (const file of [cliProgram(), workflowBundle(), payloadConverterPath()]) {
    if (!existsSync(file)) throw failed(`${file} is missing. Run \`npm run build\`, or install execgraph again.`);
    hash.update(readFileSync(file));
  }
  return hash.digest('hex').slice(0, 12);
}

/** What orders builds. `sourceTime` is 0 for one that was made outside git. */
export interface BuildAge {
  version: string;
  sourceTime: number;
}

export function buildAge(): BuildAge {
  const { version } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8')) as Pick<BuildAge, 'version'>;
  const stamp = packageFile('dist/source-time.js');
  return { version, sourceTime: existsSync(stamp) ? (createRequire(stamp)(stamp) as number) : 0 };
}

export function isOlder(a: BuildAge, b: BuildAge): boolean {
  // A prerelease is ordered by its time.
  const [one = '', other = ''] = [a, b].map(({ version }) => version.replace(/[-+].*/, ''));
  const order = one.localeCompare(other, 'en', { numeric: true });
  return order === 0 ? a.sourceTime > 0 && a.sourceTime < b.sourceTime : order < 0;
}
