// What a sandbox refused, and the line that would allow it. The proxy sees each connection, but nothing reports a
// file that a job could not open. So those are read from the errors that the job printed.
import { differs } from '../../text/json';
import { hasDefaults, type Sandbox, type SandboxKey, settingText } from './settings';

export type Refusal =
  | { kind: 'host'; host: string; why: 'not listed' | 'not public' }
  | { kind: 'port'; port: number }
  | { kind: 'read' | 'write'; path: string }
  | { kind: 'variable'; name: string }
  /** Opening it would let a job replace the user's programs. */
  | { kind: 'toolchain'; path: string }
  /** No setting allows it. */
  | { kind: 'always'; what: string };

export const MAX_REFUSALS = 10;
const MAX_SUSPECTS = 100;
const MAX_LINE = 2000;

const CANNOT_WRITE = /read-only file system|EROFS|directory nonexistent|cannot (create|touch)/i;
const CANNOT_OPEN =
  /no such file|ENOENT|not found|does not exist|cannot (find|open|access)|permission denied|EACCES|\bhidden by\b/i;
const CANNOT_CONNECT = /connection refused|ECONNREFUSED|failed to connect|couldn.t connect/i;
const IS_UNSET = /not set|unset|undefined|missing|required|must be|KeyError|unbound|empty/i;
/** It may have spaces if it is in quotes, or before the colon of an error's cause. */
const PATH =
  /(?<=['"‘`])\/[\p{L}\p{N}_.@+/ -]{1,500}(?=['"’`\\])|(?<![\w./:~-])\/(?:[\p{L}\p{N}_.@+/ -]{1,500}(?=: [A-Z])|[\p{L}\p{N}_.@+/-]{1,500})/gu;
/** A program or a script that starts its error with its own path, and then names another. */
const SPEAKER = /(?<=^|")\/[^:"]{1,500}: (?=(line )?\d+: |[^"]*\s['‘]?\/)/;
const LOCAL_PORT = /(?:localhost|127\.0\.0\.1|0\.0\.0\.0|::1)[^\n]{0,30}?(?::|port )(\d{4,5})\b/g;

/** What the errors in a job's output may be about. The caller keeps those for which the sandbox was the cause. */
export function suspectsIn(output: string, withheld: string[], home = ''): Refusal[] {
  // An agent's events hold a command's output as JSON text.
  const lines = output.split(/\n|\\n/).map((line) =>
    line
      .slice(-MAX_LINE)
      .replace(SPEAKER, '')
      .replace(/(?<=^|[\s'"`])~(?=\/)/g, () => home),
  );
  const suspects = lines.flatMap((line): Refusal[] => {
    const kind = CANNOT_WRITE.test(line) ? 'write' : CANNOT_OPEN.test(line) ? 'read' : undefined;
    const paths = kind
      ? [...line.matchAll(PATH)].map(([path]): Refusal => ({ kind, path: path.replace(/[./]+$/, '') }))
      : [];
    const ports = CANNOT_CONNECT.test(line) ? [...line.matchAll(LOCAL_PORT)].map(([, port]) => Number(port)) : [];
    const names = IS_UNSET.test(line) ? withheld.filter((name) => line.split(/\W+/).includes(name)) : [];
    return [
      ...paths,
      ...ports.map((port): Refusal => ({ kind: 'port', port })),
      ...names.map((name): Refusal => ({ kind: 'variable', name })),
    ];
  });
  return [...new Map(suspects.map((one) => [JSON.stringify(one), one])).values()].slice(-MAX_SUSPECTS);
}

function describe(
  refusal: Exclude<Refusal, { kind: 'always' | 'toolchain' }>,
): [what: string, key: SandboxKey, value: string | number] {
  switch (refusal.kind) {
    case 'host':
      return [
        `${refusal.host}${refusal.why === 'not public' ? ', which has no public address' : ''}`,
        'network',
        refusal.host,
      ];
    case 'port':
      return [`this machine's port ${refusal.port}`, 'ports', refusal.port];
    case 'read':
      return [`reading ${refusal.path}`, 'read', refusal.path];
    case 'write':
      return [`writing ${refusal.path}`, 'write', refusal.path];
    case 'variable':
      return [`the variable ${refusal.name}`, 'env', refusal.name];
  }
}

/** Where people keep keys. */
export const holdsKeys = (path: string): boolean =>
  /(^|\/)\.(ssh|aws|azure|gnupg|kube|docker|netrc|git-credentials|password-store|env|config\/(gh|gcloud))(\/|$)|credentials/.test(
    path,
  );

function adviceOn(key: SandboxKey, value: string | number, sandbox: Sandbox): string {
  const { demand } = sandbox;
  const setting = (present: (string | number)[]): string => settingText(key, [...new Set([...present, value])]);
  const given = { ...sandbox, network: demand?.network ?? sandbox.network };
  // There is then no `sandbox:` to put a line under.
  const line = hasDefaults(given)
    ? `set \`sandbox: { ${setting(given[key])} }\``
    : `put \`${setting(given[key])}\` under \`sandbox:\``;
  if (!demand) return `${line} in the graph, then \`execgraph replan\``;
  const isNarrowed = key === 'network' && differs(sandbox.network, demand.network);
  const inGraph = isNarrowed ? `, and \`${setting(sandbox.network)}\` in the graph, then \`execgraph replan\`` : '';
  return `${line} in ${demand.file}${inGraph}`;
}

const ADVICE = ' To allow it, ';

export function refusalText(refusal: Refusal, sandbox: Sandbox): string {
  if (refusal.kind === 'always') return `The sandbox refused ${refusal.what}. No setting allows that.`;
  if (refusal.kind === 'toolchain')
    return `The sandbox refused writing ${refusal.path}, which is part of a toolchain. Install what is missing yourself, or into the workspace.`;
  const [what, key, value] = describe(refusal);
  const caution =
    'path' in refusal && holdsKeys(refusal.path) ? ' It may hold your keys, and is best left hidden.' : '';
  return `The sandbox refused ${what}.${caution}${ADVICE}${adviceOn(key, value, sandbox)}.`;
}

/** For work that was finished without it. */
export const withoutAdvice = (text: string): string => text.split(ADVICE)[0] ?? text;
