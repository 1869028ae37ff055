// Cargo packages and workspaces. Cargo fetches what it needs, so there is no setup.
import { valueAt } from '../../text/json';
import { readToml } from './manifests';
import type { Toolchain } from './toolchain';

export const cargo: Toolchain = {
  manifests: ['Cargo.toml'],
  reads: /(^|\/)Cargo\.toml$/,
  tests: ['*.rs'],
  existing(folder) {
    const flags = [
      // Otherwise only the root package, or the default members, are tested.
      valueAt(readToml(folder, 'Cargo.toml'), 'workspace') === undefined ? '' : ' --workspace',
      // Otherwise a lock file that is out of date is rewritten.
      folder.has('Cargo.lock') ? ' --locked' : '',
    ];
    return { checks: [`cargo test${flags.join('')}`] };
  },
  planned: (folder) => ({
    checks: [folder.find(/\/Cargo\.toml$/).length > 0 ? 'cargo test --workspace' : 'cargo test'],
  }),
};
