import { execFileSync } from 'node:child_process';
import { buildSync } from 'esbuild';

/** Returns the path of Temporal's program. Tests that have no network need it fetched beforehand. */
export function fetchTemporal() {
  const contents = "require('./src/temporal/server/program').temporalProgram(console.error).then(console.log)";
  const { outputFiles } = buildSync({
    stdin: { contents, resolveDir: '.' },
    bundle: true,
    packages: 'external',
    platform: 'node',
    write: false,
  });
  const options = { input: outputFiles[0].text, stdio: ['pipe', 'pipe', 'inherit'], encoding: 'utf8' };
  return execFileSync(process.execPath, options).trim();
}
