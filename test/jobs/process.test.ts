import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { identify, isAlive } from '../../src/os/processes';
import { isRunning, until, useSandbox } from './support';

const box = useSandbox();

describe.each(['default', 'ps'])('the %s table', (table) => {
  beforeAll(() => void (process.env.EXECGRAPH_PROCESS_TABLE = table));

  test('a process is its boot, pid and start time', () => {
    const self = identify(process.pid)!;
    const others = [{ boot: 'earlier' }, { start: self.start - 1 }].map((change) => ({ ...self, ...change }));
    expect([self, ...others].map(isAlive)).toEqual([true, false, false]);
  });

  test('a process is found whatever its name, until it dies', async () => {
    symlinkSync('/bin/sh', box.path('a) Z (b'));
    const child = spawn(box.path('a) Z (b'), ['-c', 'read line']);
    const id = identify(child.pid!)!;
    expect(isAlive(id)).toBe(true);
    child.kill('SIGKILL');
    await once(child, 'exit');
    expect([isAlive(id), identify(id.pid)]).toEqual([false, undefined]);
  });

  test('a zombie is dead', async () => {
    const parent = spawn('sh', ['-c', 'sleep 600 & echo $! > pid; kill -STOP $$; wait'], { cwd: box.root });
    const pid = await box.pid('pid');
    parent.kill('SIGSTOP');
    const id = identify(pid)!;
    process.kill(pid, 'SIGKILL');
    await until(() => !isRunning(pid));
    expect([process.kill(pid, 0), isAlive(id)]).toEqual([true, false]);
    parent.kill('SIGKILL');
  });
});
