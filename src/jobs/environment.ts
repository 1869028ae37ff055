// What a job inherits from the user's shell.

/** Each supervisor adds a variable of its own, so a job started inside another carries the tags of both. */
export const TAG_PREFIX = 'EXECGRAPH_JOB_';

const DROPPED = [
  // An agent that finds these believes that it runs inside another, and may refuse to start or wait for its parent.
  /^(CLAUDECODE|CLAUDE_PID|CLAUDE_PROJECT_DIR|CLAUDE_ENV_FILE|CLAUDE_AGENT_SDK_VERSION)$/,
  /^CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|SESSION_ID|CHILD_SESSION|EXECPATH)$/,
  /^CODEX_(SANDBOX|SANDBOX_NETWORK_DISABLED|THREAD_ID|CI|INTERNAL_ORIGINATOR_OVERRIDE)$/,
  /^(GEMINI_CLI|GEMINI_CLI_IDE_\w+|QWEN_CODE|OPENCODE|OPENCODE_PID|CURSOR_AGENT)$/,
  // Whoever has these can steer the run.
  /^TEMPORAL_/,
  // These would point the job's git at the user's repository.
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|PREFIX|NAMESPACE|CONFIG|GRAFT_FILE|SHALLOW_FILE)$/,
  /^GIT_(OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH)$/,
  // These describe some other job.
  /^EXECGRAPH_(RUN|NODE|ROLE|TIER|SLOT|REPORT)$/,
  new RegExp(`^${TAG_PREFIX}`),
];

const select = (env: NodeJS.ProcessEnv, keep: (name: string) => boolean): Record<string, string> =>
  Object.fromEntries(
    Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined && keep(entry[0])),
  );

export const jobEnvironment = (shell: NodeJS.ProcessEnv): Record<string, string> =>
  select(shell, (name) => !DROPPED.some((pattern) => pattern.test(name)));

export const tagsIn = (env: NodeJS.ProcessEnv): Record<string, string> =>
  select(env, (name) => name.startsWith(TAG_PREFIX));
