// The commands that a reading call may run, for agents that have no sandbox to keep it from writing.

const READERS = /^(git (diff|log|show|status|blame|ls-files|ls-tree|rev-parse)|cat|grep|head|ls|tail|wc)( |$)/;
// Plain or quoted words only, so that a shell has nothing to expand or redirect.
const TOKEN = / +|&&|[|;]|[\w@%+=:,./^~-]+|'[^'\n]*'|"[^"$`\\\n]*"/g;
const SEPARATORS = ['&&', '|', ';'];
const WRITING_FLAG = / --(ou|ext)/;

export const READING_COMMANDS = 'git diff, git log, git show, git status, git blame, cat, grep, head, ls, tail and wc';

export function onlyReads(command: string): boolean {
  const tokens = command.match(TOKEN) ?? [];
  if (tokens.join('') !== command) return false;
  const unquoted = tokens.map((token) => (SEPARATORS.includes(token) ? '\n' : token.replace(/^['"]|['"]$/g, '')));
  // The program is judged as it is written: `'cat x'` names another program than `cat`.
  const written = tokens.map((token) => (SEPARATORS.includes(token) ? '\n' : token));
  const programs = written.join('').split('\n');
  return programs.every((part) => READERS.test(part.trim())) && !WRITING_FLAG.test(unquoted.join(''));
}
