import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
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
