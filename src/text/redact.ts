// Keeps the environment's secrets out of text that is stored or shown.

const SECRET_NAME =
  /SECRET|TOKEN|PASSW|PASSPHRASE|CREDENTIAL|API_?KEY|(^|_)(KEYS?|PASS|PAT|PIN|AUTH|COOKIE|DSN)(_|$)|._PWD$/i;
/** Names that sound secret, but hold a count, a path or a setting. */
const ABOUT_A_SECRET = /_TOKENS$|_(SOCK|FILE|PATH|DIR)$|^GIT_CONFIG_KEY_\d+$/i;
const HARMLESS_NAMES = [
  /^(\w*PATH|HOME|PWD|OLDPWD|TMPDIR|SHELL|USER|USERNAME|LOGNAME|HOSTNAME|EDITOR|VISUAL|PAGER|DISPLAY|TZ|_)$/,
  /^(LANG|LANGUAGE|LC_\w+|TERM|TERM_\w+|COLORTERM|XDG_\w+|NODE_ENV|\w+_VERSION|\w+_MODEL)$/,
  /^(GIT_(AUTHOR|COMMITTER)_\w+|EXECGRAPH_(RUN|NODE|ROLE|TIER|REVIEW|REPORT))$/,
  /^npm_(package_\w+|lifecycle_\w+|command|config_user_agent)$/,
];
const ABSOLUTE_PATH = /^(\/[\p{L}\p{N}_.@ -]+)+\/?$/u;
/** A longer run of letters is probably a generated secret. */
const ORDINARY_WORD = /^[a-z]{1,15}$/;
const MIN_SECRET_LINE = 16;

export const hasSecretName = (name: string): boolean => SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name);

function couldBeSecret(name: string, value: string): boolean {
  if (hasSecretName(name)) return value.length >= 4 && !/^(true|false)$/i.test(value);
  if (value.length < 8 || HARMLESS_NAMES.some((pattern) => pattern.test(name))) return false;
  return !ABSOLUTE_PATH.test(value) && !ORDINARY_WORD.test(value);
}

/** Maps each text to redact to the name of its variable. */
export type Secrets = Map<string, string>;
export type Redact = (text: string) => string;

export function secretsIn(env: Readonly<Record<string, string | undefined>>): Secrets {
  const secrets: Secrets = new Map();
  for (const [name, untrimmed = ''] of Object.entries(env)) {
    const value = untrimmed.trim();
    if (!couldBeSecret(name, value)) continue;
    // Logs are read a line at a time, and a private key has many.
    const lines = value.split(/\s*\n\s*/).filter((line) => line.length >= MIN_SECRET_LINE);
    // Agents print JSON, in which a value's quotes and newlines are escaped.
    for (const form of [value, JSON.stringify(value).slice(1, -1), ...lines]) secrets.set(form, name);
  }
  return secrets;
}

/** Only of the variables whose names say that they are secret. For text in which a branch or a commit must stay. */
export const namedSecretsIn = (env: Readonly<Record<string, string | undefined>>): Secrets =>
  secretsIn(Object.fromEntries(Object.entries(env).filter(([name]) => hasSecretName(name))));

/** Replaces each value that could be a secret by `[$NAME]`. Redact before truncating: half a value isn't found. */
export const redactor = (env: Readonly<Record<string, string | undefined>>): Redact => replacer(secretsIn(env));

export function replacer(names: Secrets): Redact {
  // The longest comes first, since one value may contain another.
  const values = [...names.keys()].sort((a, b) => b.length - a.length);

  // Uses `split`, since a value may be too long for a regular expression. An inserted `[$NAME]` is never searched.
  function redact(text: string, from: number): string {
    const index = values.findIndex((value, at) => at >= from && text.includes(value));
    const value = values[index];
    if (value === undefined) return text;
    return text
      .split(value)
      .map((piece) => redact(piece, index + 1))
      .join(`[$${names.get(value)}]`);
  }
  return (text) => redact(text, 0);
}

const MAX_SPARED = 500;

const pathLikeWords = (text: string): Set<string> =>
  new Set(text.match(/[\p{L}\p{N}_.@+/-]+/gu)?.map((word) => word.replace(/(?<!\.)\.+$/, '')));

/**
 * Leaves the paths that exist as they are: a placeholder secret such as `test` is also the name of a folder. They are
 * put back after redacting, so that a secret which merely contains a path stays hidden.
 */
export const sparingPaths =
  (redact: Redact, isPath: (path: string) => boolean): Redact =>
  (text) => {
    const redacted = redact(text);
    if (redacted === text || isPath(text)) return text;
    const untouched = pathLikeWords(redacted);
    return [...pathLikeWords(text)]
      .filter((word) => /[./]/.test(word) && !untouched.has(word))
      .slice(0, MAX_SPARED)
      .filter(isPath)
      .sort((a, b) => b.length - a.length)
      .reduce((restored, path) => restored.split(redact(path)).join(path), redacted);
  };
