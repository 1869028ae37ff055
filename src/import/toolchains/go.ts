// Go modules and workspaces. The go command fetches what it needs, so there is no setup.
import { shellWord } from '../../text/escape';
import type { Folder } from './folder';
import type { Toolchain } from './toolchain';

// Go's cache of test results outlives a workspace. It misses files that a test reads outside its module, or through
// another program, and would repeat an earlier commit's verdict.
const TEST = 'go test -count=1';

/** `./...` ends at a module's border, so each module of a workspace is named. */
function packagesOf(folder: Folder): string {
  const text = folder.read('go.work').replace(/(^|\s)\/\/.*$/gm, '');
  const modules = [...text.matchAll(/^\s*use\b\s*(?:\(([^)]*)\)|(.+))/gm)]
    .flatMap(([, block, single]) => (block ?? single ?? '').match(/"[^"]*"|`[^`]*`|\S+/g) ?? [])
    .map((word) => word.replace(/^["`]|["`/]+$/g, ''))
    .filter((path) => folder.path(path) !== undefined)
    .map((path) => (/^\.\.?(\/|$)/.test(path) ? path : `./${path}`));
  return (modules.length > 0 ? modules : ['.']).map((path) => shellWord(`${path}/...`)).join(' ');
}

export const go: Toolchain = {
  manifests: ['go.mod', 'go.work'],
  reads: /(^|\/)go\.work$/,
  tests: ['*.go'],
  existing: (folder) => ({ checks: ['go vet', TEST].map((command) => `${command} ${packagesOf(folder)}`) }),
  planned: () => ({ checks: [`${TEST} ./...`] }),
};
