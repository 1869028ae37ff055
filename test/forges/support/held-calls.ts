// Counts the calls of git and of the forge's client, and holds a chosen one while a test does something.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { shellWord } from '../../../src/text/escape';
import { tempDir } from '../../support/repo';

/** `post` and `push` change the forge. `client` and `git` are all other calls. */
export type CallKind = 'client' | 'post' | 'git' | 'push';

export interface Point {
  kind: CallKind;
  /** From 1. */
  number: number;
  when: 'before' | 'after';
}

export interface Held<T> {
  point: T;
  /** The process of the call, and the one that made it. */
  pid: number;
  caller: number;
  args: string;
  release(): void;
}

/** With noclobber, only one call can create each numbered file. */
const script = (real: string, stage: string, usual: CallKind, [pattern, writing]: [string, CallKind]) => `#!/bin/sh
[ -d ${stage} ] || exec ${real} "$@"
case " $* " in ${pattern}) kind=${writing} ;; *) kind=${usual} ;; esac
folder=$(readlink ${stage}) number=1
set -C
until true 2>/dev/null >"$folder/$kind.$number.call"; do number=$((number + 1)); done
call=$folder/$kind.$number
hold() {
  echo "$$ $PPID $*" >"$call.new" && mv "$call.new" "$call.held"
  while [ -e "$call.held" ]; do sleep 0.05; done
}
[ -e "$call.before" ] && hold "$@"
[ -e "$call.after" ] || exec ${real} "$@"
${real} "$@"
status=$?
hold "$@"
exit $status
`;

export class HeldCalls<T extends Point> {
  /** Has the wrappers of git and tea first. */
  readonly PATH: string;
  private readonly root = tempDir();
  private stages: { folder: string; points: T[] }[] = [];

  constructor(PATH: string) {
    const stage = shellWord(join(this.root, 'stage'));
    const real = (name: string) =>
      shellWord(execFileSync('sh', ['-c', `command -v ${name}`], { env: { PATH }, encoding: 'utf8' }).trim());
    const [bin, mode] = [tempDir(), 0o755];
    writeFileSync(join(bin, 'git'), script(real('git'), stage, 'git', ['*" push "*', 'push']), { mode });
    writeFileSync(join(bin, 'tea'), script(real('tea'), stage, 'client', ['*" --method=P"*', 'post']), { mode });
    this.PATH = bin + delimiter + PATH;
  }

  /** Counts from 1 again. Earlier points that no call has reached lapse. */
  holdAt(points: T[]): void {
    const folder = join(this.root, String(this.stages.length));
    mkdirSync(folder);
    for (const { kind, number, when } of points) writeFileSync(join(folder, `${kind}.${number}.${when}`), '');
    this.stages.push({ folder, points });
    symlinkSync(folder, join(this.root, 'next'));
    renameSync(join(this.root, 'next'), join(this.root, 'stage'));
  }

  held(): Held<T> | undefined {
    for (const { folder, points } of this.stages) {
      const name = readdirSync(folder).find((one) => one.endsWith('.held'));
      if (!name) continue;
      const [pid, caller, ...args] = readFileSync(join(folder, name), 'utf8').trim().split(' ');
      return {
        point: points.find(({ kind, number }) => name === `${kind}.${number}.held`),
        ...{ pid: Number(pid), caller: Number(caller), args: args.join(' ') },
        release: () => renameSync(join(folder, name), join(folder, `${name}.over`)),
      };
    }
    return undefined;
  }
}
