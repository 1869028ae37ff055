// Results of steps, kept on this host's disk so that a step that is repeated after a crash gives the same answer.
import { join } from 'node:path';
import { readDocumentFile, writeDocumentFile } from '../os/documents';
import { fromStoredFields, toStoredFields } from '../policy/stored-names';
import { resultsDir, type Run } from './runs';

const resultFile = (run: Run, key: string): string => join(resultsDir(run), `${key}.json`);

const renamed = <T>(document: T, rename: (json: string) => string): T =>
  JSON.parse(rename(JSON.stringify(document))) as T;

export const loadResult = <T>(run: Run, key: string): T | undefined =>
  renamed(readDocumentFile<{ result?: T }>(resultFile(run, key)) ?? {}, fromStoredFields).result;

export const saveResult = (run: Run, key: string, result: unknown): Promise<void> =>
  writeDocumentFile(resultFile(run, key), renamed({ result }, toStoredFields));

export async function memoizeOnDisk<T>(run: Run, key: string, work: () => Promise<T>): Promise<T> {
  const known = loadResult<T>(run, key);
  if (known !== undefined) return known;
  const result = await work();
  await saveResult(run, key, result);
  return result;
}
