// The files in a project from which agents take instructions and settings, and which people often keep out of git.

const FOLDERS = ['.claude', '.codex', '.agents', '.gemini', '.opencode', '.cursor', '.qwen', '.pi'];
const FILES = [
  ...['.mcp.json', '.geminiignore', 'opencode.json', 'opencode.jsonc'],
  // Those of common `acp` and `command` agents.
  ...['copilot-instructions.md', '.cursorrules', '.goosehints', '.aider.conf.yml'],
];
/** Also as in `CLAUDE.local.md` and `AGENTS.override.md`. */
const INSTRUCTIONS = /^(CLAUDE|AGENTS|GEMINI|QWEN)(\.\w+)?\.md$/i;
const NAMES = new Set([...FOLDERS, ...FILES].map((name) => name.toLowerCase()));

/** What agents keep beside their settings, above all where the project's folder is also their home. */
const STATE = [
  // Whole checkouts, and caches.
  /^(worktrees|plugins|cache|\.?tmp|backups|statsig|ide)$/,
  // What was said and done in other conversations.
  /^(projects|(archived_)?sessions|session-env|todos|debug|logs?|shell.snapshots|file-history|paste-cache|history)$/,
  /^history\.jsonl$|\.(log|lock|sqlite(-shm|-wal)?)$/,
  // Logins.
  /^(\.credentials|auth|oauth_creds|google_accounts|mcp-oauth-tokens)\.json$/,
];
const INSTALLED = ['node_modules', '.venv', '__pycache__'];

/** The start of a path, up to its first file or folder of an agent's. Undefined if it has none. */
export function agentEntryOf(path: string): string | undefined {
  const names = path.split('/');
  const index = names.findIndex((name) => INSTRUCTIONS.test(name) || NAMES.has(name.toLowerCase()));
  return index < 0 ? undefined : names.slice(0, index + 1).join('/');
}

/** Whether a path in an agent's folder is bulky or private, and no part of its instructions or settings. */
export function isAgentState(path: string): boolean {
  const [name = '', folder = ''] = path.split('/').reverse();
  return INSTALLED.includes(name) || (FOLDERS.includes(folder) && STATE.some((pattern) => pattern.test(name)));
}
