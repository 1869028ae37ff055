// Finds the real toolchains: those that ./install-toolchains installed, then those on PATH.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

const INSTALLED = join(__dirname, '../../node_modules/.cache/toolchains');
const SEARCHED = [join(INSTALLED, 'bin'), process.env.PATH].join(delimiter);

const missing = (what: string) => new Error(`${what} was not found. Run test/projects/install-toolchains.`);

/** Version managers' stand-ins need the real home, which a test does not have. So these tell where they really are. */
const WHERE: Record<string, string> = {
  cargo: 'cargo --version >/dev/null && echo "$(rustc --print sysroot)/bin/cargo"',
  python3: 'python3 -c "import sys; print(sys.executable)"',
};

export function folderOf(program: string): string {
  const script = WHERE[program] ?? `command -v ${program}`;
  const { status, stdout } = spawnSync('sh', ['-c', script], { env: { ...process.env, PATH: SEARCHED } });
  if (status !== 0) throw missing(program);
  return dirname(String(stdout).trim());
}

/** Variables that keep every package manager off the network. */
export const OFFLINE = {
  npm_config_offline: 'true',
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false',
  PIP_NO_INDEX: '1',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  GOPROXY: 'off',
  GOTOOLCHAIN: 'local',
  CARGO_NET_OFFLINE: 'true',
};

/** The folder of packages that holds commitlint and lefthook. */
export function commitTools(): string {
  const folder = join(INSTALLED, 'commit-tools/node_modules');
  if (!existsSync(folder)) throw missing('commitlint');
  return folder;
}

export function wheels(): string {
  const folder = join(INSTALLED, 'wheels');
  if (!existsSync(folder)) throw missing('The folder of Python wheels');
  return folder;
}
