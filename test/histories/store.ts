// One file for each recorded run: the histories of all its workflows, as Temporal's JSON. `zcat` shows them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';

export interface Recorded {
  workflowId: string;
  history: { events: any[] };
}

const SUFFIX = '.json.gz';
const fileOf = (name: string) => join(__dirname, name + SUFFIX);

export const recordings = () =>
  readdirSync(__dirname).flatMap((file) => (file.endsWith(SUFFIX) ? [file.slice(0, -SUFFIX.length)] : []));

export const load = (name: string): Recorded[] => JSON.parse(gunzipSync(readFileSync(fileOf(name))).toString());

/** Fails if the file exists: a history made by today's code can't show that today's code replays an older one. */
export const store = (name: string, histories: Recorded[]) =>
  writeFileSync(fileOf(name), gzipSync(JSON.stringify(histories), { level: 9 }), { flag: 'wx' });

/** A copy with `change` applied to every text, those inside payloads included. */
export function withTexts<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value), (key, part) => {
    if (typeof part !== 'string') return part;
    if (key !== 'data') return change(part);
    return Buffer.from(change(Buffer.from(part, 'base64').toString())).toString('base64');
  });
}
