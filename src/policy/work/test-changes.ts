// Finds changes that can make checks pass without the work being done. Some are legitimate, so they are only reported.
import type { TestChange } from '../account';

const TEST_FILE = /(^|\/)(tests?|specs?|__tests__)\/|(^|\/)test_[^/]*$|[._-](test|spec)s?\.[^/]+$|Tests?\.[^/]+$/;
const CHECK_CONFIG =
  /(^|\/)(\.?(jest|vitest|playwright|cypress|karma|eslint|babel)\.conf(ig)?\.[^/]+|\.(eslint|mocha|nyc)rc[^/]*|\.eslintignore|tsconfig[^/]*\.json|biome\.jsonc?|pytest\.ini|tox\.ini|conftest\.py|\.?ruff\.toml|mypy\.ini|\.coveragerc|\.golangci\.ya?ml|\.?clippy\.toml|\.rspec|phpunit\.xml[^/]*)$|^\.(github\/workflows|ci|circleci)\//;
/** General config files, in which only lines that match `CHECK_SETTING` count. */
const SHARED_CONFIG = /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|Makefile)$/;
const CHECK_SETTING =
  /^\s*"?((pre|post)?(test|lint|check|typecheck)[\w:-]*|jest|addopts|testpaths|test\w+Patterns?)"?\s*[:=]/;
const TEST_CASE = /^\s*((it|test)(\.\w+)*\s*[(`]|(async\s+)?def test|func Test|#\[(\w+::)?test\b|@Test\b|it\s+['"])/;
const SKIP =
  /\b(it|test|describe|suite)\.(skip|only|todo)\b|\bx(it|test|describe)\s*\(|\bskip:\s*true|pytest\.(mark\.)?(skip|xfail)|unittest\.skip|\bt\.Skip|#\[ignore|@(Disabled|Ignore)\b/;

interface FileDiff {
  path: string;
  deleted: boolean;
  added: string[];
  removed: string[];
}

/** Whether a change to this file is worth reading for `testChangesOf`. Rust keeps tests beside the code. */
export const bearsOnChecks = (path: string, commands: readonly string[]): boolean =>
  [TEST_FILE, CHECK_CONFIG, SHARED_CONFIG, /\.rs$/].some((pattern) => pattern.test(path)) || isRunBy(commands, path);

const isRunBy = (commands: readonly string[], path: string): boolean =>
  commands.some(
    (command) => /^(\.\/|(ba)?sh |node |python3? )/.test(command) && command.split(/\s+(?:\.\/)?|^\.\//).includes(path),
  );

export function testChangesOf({ path, deleted, added, removed }: FileDiff, commands: readonly string[]): TestChange[] {
  const count = (lines: string[], pattern: RegExp): number => lines.filter((line) => pattern.test(line)).length;
  const isTest = TEST_FILE.test(path);
  const skipped = count(added, SKIP) > count(removed, SKIP);
  const found = {
    test_removed: (deleted && isTest) || (!skipped && count(removed, TEST_CASE) > count(added, TEST_CASE)),
    test_skipped: skipped,
    check_config_changed:
      CHECK_CONFIG.test(path) ||
      (SHARED_CONFIG.test(path) && count(removed, CHECK_SETTING) > 0) ||
      (!isTest && removed.length > 0 && isRunBy(commands, path)),
  };
  return (Object.keys(found) as TestChange['kind'][])
    .filter((kind) => found[kind])
    .map((kind) => ({ kind, file: path }));
}
