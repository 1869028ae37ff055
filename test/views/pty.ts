// A program in a real pseudo-terminal, by way of `script`, which Debian and macOS both come with.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { shellWord } from '../../src/text/escape';

export const KEYS = { enter: '\r', down: '\x1b[B', ctrlC: '\x03' };

export function inTerminal(argv: string[], { cwd, env }) {
  const inner = shellWord(`stty cols 80 rows 40; ${argv.map(shellWord).join(' ')}; echo "[exit $?]"`);
  const script = process.platform === 'darwin' ? `script -q /dev/null sh -c ${inner}` : `script -qc ${inner} /dev/null`;
  // Node's pipes are sockets, which macOS's `script` does not take for its input.
  const child = spawn('sh', ['-c', `cat | ${script}`], { cwd, env: { ...env, TERM: 'xterm', SHELL: '/bin/sh' } });
  const closed = once(child, 'close');
  const news = new EventEmitter();
  let [raw, seen] = ['', 0];
  const text = () => stripVTControlCharacters(raw);
  const exitCode = () => /\[exit (\d+)\]/.exec(text())?.[1];
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    raw += chunk;
    if (exitCode()) child.stdin.end();
    news.emit('output');
  });

  return {
    text,
    raw: () => raw,
    type: (keys: string) => void child.stdin.write(keys),
    /** Waits until `words` are drawn, after whatever was last waited for. */
    async shows(words: string) {
      while (!text().includes(words, seen)) {
        if (exitCode()) throw new Error(`It ended without showing "${words}":\n${text().slice(-3000)}`);
        await once(news, 'output');
      }
      seen = text().indexOf(words, seen) + words.length;
    },
    ended: closed.then(() => Number(exitCode())),
  };
}
