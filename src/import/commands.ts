// Which of a plan's shell commands can serve as checks: those that end, change nothing and fail when the work is bad.

type Verdict = { kind: 'check'; command: string } | { kind: 'other'; because: string };

export const reject = (because: string): Verdict => ({ kind: 'other', because });

const CHECKING =
  /(?:^|[\s/:_.-])(?:tests?|spec|pytest|unittest|jest|vitest|mocha|rspec|phpunit|ctest|nextest|tox|bats|e2e|check|typecheck|verify|validate|lint|eslint|shellcheck|clippy|vet|ruff|flake8|mypy|pyright|tsc|build|compile|node -c|bash -n)(?![a-z])/i;

const REJECTIONS: [RegExp, string][] = [
  [
    /(?:^|[\s='"])(?:~\/|\/(?:Users|home|root|mnt|Volumes|workspaces?|path)\/|[A-Z]:\\)/,
    'it names a path outside the repository',
  ],
  [/<[\w -]+>|\s\.\.\.(?:\s|$)|…/, 'it holds a placeholder'],
  [/\|/, 'its exit status would not be that of the check'],
  [
    /--watch(?!\w*=false)|:watch|--ui\b|&$|\b(?:npm|pnpm|yarn|bun|make)(?: run)? (?:dev|start|serve|preview)\b/,
    'it does not end',
  ],
  [
    /^docker[ -]compose\b.* up\b(?!.*--exit-code-from)|\btsc\b.* -w\b|\b(?:runserver|uvicorn|http\.server)\b/,
    'it does not end',
  ],
  [
    /^(?:\w+=\S* )*(?:docker|podman)(?:[ -]compose(?: -\S+ \S+)*)? (?:container )?(?:run(?: .*)? (?:-[it]*d[it]*|--detach|-it)|start|restart|exec)(?: |$)|^(?:nohup|pm2|systemctl|service) /,
    'it starts a service, or needs one that is running',
  ],
  [/\/\/(?:localhost|127\.0\.0\.1)\b/, 'it starts a service, or needs one that is running'],
  [
    /--(?:fix|write|update)\b|--updateSnapshot| -update\b|\b(?:jest|vitest|test)\b.* -u\b|\bgofmt\b.* -w\b|\b(?:go|cargo|ruff|run|make) (?:fmt|format)\b(?!.*check)/,
    'it changes files',
  ],
  [
    /^\w+(?: mod| pip| (?:--prefix|--filter|--dir|-C) \S+)? (?:i|ci|install|add|get|sync|tidy|generate)(?: |$)(?<!^make ci ?)/,
    'it changes files',
  ],
];

const MUTATING =
  /[ :/](?:install|add|new|init|create|generate|migrate|seed|upgrade|apply|push|deploy|publish)(?:[ :]|\.sh\b|$)/;

/** The first verb decides: `pip install pytest` changes things, and `pytest -k install` does not. */
const mutates = (step: string): boolean => {
  const verb = step.search(MUTATING);
  return verb >= 0 && !CHECKING.test(step.slice(0, verb));
};

/** Programs that show or change things, whatever their arguments mention. */
const NOT_CHECKING =
  /^(?:git (?!diff .*--(?:check|exit-code|quiet))|(?:grep|rg) (?!-\w*q)|(?:docker|podman)(?:[ -]compose)? (?:ps|logs|images?|inspect|pull|tag|stop|kill|down|rmi?|volume|network)\b|(?:kubectl|ssh|scp|psql|mysql|sqlite3|wget|less|code)\b|(?:cat|ls|head|tail|echo|wc|find|tree|sed|awk|open|curl|gh|rm|mv|cp|mkdir|touch|chmod|sudo|kill|sleep|if|then|else|fi|for|do|done|while)\b)/;
const PREPARING = /^(?:cd|export|source|\.) /;

const PROGRAM =
  /^(?:\w+=\S* )*(?:\.\/[\w./-]+(?<!\.[jt]sx?)$|(?:pytest|tox|make|jest|vitest|tsc|mypy|rspec)$|(?:\.\/\S+|\S*bin\/\S+|cd|npm|npx|pnpm|yarn|bunx?|deno|node|python3?|uv|poetry|pytest|tox|ruff|mypy|make(?! sure)|just|go|cargo|dotnet|mvn|gradle|swift|xcodebuild|flutter|dart|mix|bundle|rake|php|composer|jest|vitest|tsc|eslint|docker|bash|sh|git|curl|grep|rg|test(?= -)) )/;

/** Tells a command from a path, a name or a phrase, where no label says which it is. */
export const isProgram = (text: string): boolean => PROGRAM.test(text);

const unsetVariable = (command: string): string | undefined =>
  [...command.replace(/'[^']*'/g, '').matchAll(/\$\{?([A-Za-z_]\w*)\b(?!:?-)/g)]
    .map((match) => match[1]!)
    .find((name) => !/^(?:PWD|HOME|PATH|TMPDIR|USER)$/.test(name) && !command.includes(`${name}=`));

/** `passes`: the plan states that the command should pass, so even an unknown program can be a check. */
export function classify(written: string, passes = false): Verdict {
  if (written.length > 2000) return reject('it is too long');
  if (written.includes('\n')) return reject('it is a script of several lines');
  // Drop a final `| tail` or `| head`, which would hide the exit status.
  const command = written.replace(/(?: 2>&1)? ?\| ?(?:tail|head)(?: -n)?(?: -?\d+)?$/, '').replace(/^cd \.\/? && /, '');
  const steps = command
    .replace(/(["']).*?\1/g, (quoted) => quoted.replace(/[|&;]/g, ' '))
    .split(/&&|;/)
    .map((step) => step.trim());
  const working = steps.filter((step) => !PREPARING.test(step));
  if (working.some((step) => NOT_CHECKING.test(step)) || !working.some((step) => passes || CHECKING.test(step))) {
    return reject('it is not a test, build or lint command');
  }
  const because = REJECTIONS.find(([pattern]) => steps.some((step) => pattern.test(step)))?.[1];
  if (because) return reject(because);
  if (working.some(mutates)) return reject('it changes files, data or a deployment');
  const variable = unsetVariable(command);
  return variable ? reject(`it needs $${variable}, which it does not set`) : { kind: 'check', command };
}

const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

/** Splits a script into lines, but keeps together a loop, a conditional, a string, and all from a here-document on. */
function statementsOf(script: string): string[] {
  const statements: string[][] = [];
  let [depth, quote, isRest] = [0, '', false];
  for (const written of script.replace(/\\\n\s*/g, '').split('\n')) {
    const line = written
      .trim()
      .replace(/^\$ /, '')
      .replace(/^#.*|\s#\s[^'"]*$/, '')
      .trim();
    if (depth > 0 || quote || isRest) statements.at(-1)!.push(line);
    else if (line) statements.push([line]);
    const bare = (quote + line).replace(/\\.|'[^']*'|"(?:[^"\\]|\\.)*"/g, '');
    quote = /['"]/.exec(bare)?.[0] ?? '';
    const opened = count(bare, /(?:^|[;&|] )(?:for|while|until|if|case) /g);
    depth = Math.max(0, depth + opened - count(bare, /(?:^|; ?)(?:done|fi|esac)\b/g));
    isRest ||= line.includes('<<');
  }
  return statements.map((lines) => lines.join('\n').trim());
}

/** The commands of a script, each with the `cd` and `export` lines that it relies on. */
export function commandsOf(script: string): string[] {
  let prepared = '';
  return statementsOf(script).flatMap((line) => {
    const command = prepared + line;
    const steps = line.split('&&').map((step) => step.trim());
    // A later `cd x && …` is written as if from the root, so only a line of its own carries over.
    if (!steps.every((step) => PREPARING.test(step))) return [command];
    prepared = `${command} && `;
    return [];
  });
}

/** The check in a text that is a command and nothing more, such as "Run `npm test`." */
export function checksIn(text: string): string[] {
  const line = text.trim();
  const command =
    /^(?:run:? )?`([^`\n]+)`(?: passes)?\.?$/i.exec(line)?.[1] ??
    /^(?:npm (?:run \S+|test)|(?:pnpm|yarn|make|go|cargo) [\w:-]+|pytest)(?: (?:-|\S*[/.][\w./])\S*)*$/.exec(line)?.[0];
  const verdict = command === undefined ? undefined : classify(command);
  return verdict?.kind === 'check' ? [verdict.command] : [];
}

export function commitMessagesIn(script: string): string[] {
  const commit =
    /\bgit commit\b[^\n"']{0,80}(?:"\$\(cat <<-? ?['"]?(\w+)['"]?\n([^]{1,4000}?)\n\s*\1\b|"((?:[^"\\]|\\[^]){1,4000})"|'([^']{1,4000})')/g;
  return [...script.matchAll(commit)].map((match) =>
    (match[2] ?? match[3]?.replace(/\\(["`$\\])/g, '$1') ?? match[4]!).trim(),
  );
}
