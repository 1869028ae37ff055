// Whether a sandbox can be had here, and whether a graph's suits this machine and the user's config.
import { existsSync, readFileSync } from 'node:fs';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { sandboxFor } from '../../activities/sandbox';
import { readSettings } from '../agents/settings';
import { badInput, messageOf } from '../errors';
import type { RunRefs } from '../git/git';
import type { Graph } from '../graph/model';
import { jobEnvironment } from '../jobs/environment';
import { isClosedPort } from '../jobs/sandbox/closed';
import { confinementOf, findBubblewrap, ownFolders } from '../jobs/sandbox/confinement';
import { followLinks } from '../jobs/sandbox/layout';
import { probe } from '../jobs/sandbox/probe';
import { configFile } from '../os/paths';
import { removeTree } from '../os/remove';
import type { Tell } from '../os/tell';
import type { Diagnosis } from '../policy/diagnosis';
import { type SandboxTrial, diagnosisOfTrial } from '../policy/sandbox/availability';
import {
  beyondConfig,
  expandHome,
  isUnder,
  type Sandbox,
  sandboxOf,
  sandboxText,
  settingText,
} from '../policy/sandbox/settings';
import { holdsKeys } from '../policy/sandbox/refusals';
import { withoutSecrets } from '../policy/sandbox/variables';
import { loadConfig } from '../store/config';
import type { RunSandbox } from '../workspaces/sandbox';

const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';
const DEFAULT_SANDBOX: Sandbox = { network: [], ports: [], read: [], write: [], env: [] };

/** Starts a real one, as a check's, and looks at how its home folder is mounted. */
async function trySandbox(): Promise<SandboxTrial> {
  if (process.platform !== 'linux') return { kind: 'unsupported', system: process.platform };
  const program = findBubblewrap(process.env);
  if (!program) return { kind: 'missing' };
  const folder = await mkdtemp(join(tmpdir(), 'execgraph-sandbox-'));
  try {
    const [workspace, store, env] = [join(folder, 'work'), join(folder, 'store'), jobEnvironment(process.env)];
    await mkdir(workspace);
    const site = { workspace, store, hidden: [], borrowed: [], closed: { endpoints: [], pids: [] } };
    const confinement = confinementOf(
      { ...site, sandbox: DEFAULT_SANDBOX, shell: env },
      { access: 'write', dropsWrites: true },
    );
    const { ok, stdout, stderr } = await probe(
      { command: ['/bin/sh'], cwd: workspace, env: { PATH: env.PATH ?? '' }, confinement },
      '-c',
      'cat /proc/mounts',
    );
    if (ok) return { kind: 'works', program, hasOverlays: /^overlay .*\buserxattr\b/m.test(stdout) };
    const hasAppArmor = existsSync(APPARMOR_SWITCH) && readFileSync(APPARMOR_SWITCH, 'utf8').trim() === '1';
    return { kind: 'fails', program, error: stderr.trim(), hasAppArmor };
  } finally {
    await removeTree(folder);
  }
}

export const diagnoseSandbox = async (isAskedFor: boolean): Promise<Diagnosis> =>
  diagnosisOfTrial(await trySandbox(), isAskedFor);

/** Whether a new graph should have `sandbox: true`. What an agent of the user's own needs is not known. */
export async function proposesSandbox(): Promise<boolean> {
  const config = await loadConfig().catch(() => undefined);
  const { implementer, reviewer } = config?.agents ?? {};
  const isOwnAgent = [implementer, reviewer].some((agent) => agent?.use === 'command' || agent?.use === 'acp');
  return config?.sandbox === undefined && !isOwnAgent && (await trySandbox()).kind === 'works';
}

type Checkout = Pick<RunRefs, 'root' | 'gitDir'>;

const homeFolder = (): string => process.env.HOME || homedir();
const realOf = (path: string): string => followLinks(expandHome(path, homeFolder())).real;

const isWithin = (folders: string[], path: string): boolean =>
  folders.some((one) => isUnder(realOf(one), realOf(path)));

/** Settings that would be passed over, since no job may have what they open. */
function problemsWith({ sandbox, closed }: RunSandbox, checkout?: Checkout): string[] {
  const ofPath = (key: 'read' | 'write', path: string): string[] => {
    if (realOf(path) === realOf(homeFolder())) return [`\`${key}\` has the whole home folder. Name folders in it.`];
    if (isWithin(ownFolders(process.env), path))
      return [`\`${key}\` has ${path}, which is execgraph's own. Remove it.`];
    const isInCheckout = key === 'write' && checkout && isWithin([checkout.root, checkout.gitDir], path);
    return isInCheckout
      ? [`\`write\` has ${path}, which is in your checkout. Remove it: jobs write to workspaces.`]
      : [];
  };
  return [
    ...sandbox.read.flatMap((path) => ofPath('read', path)),
    ...sandbox.write.flatMap((path) => ofPath('write', path)),
    ...sandbox.ports
      .filter((port) => isClosedPort(closed, port))
      .map((port) => `\`ports\` has ${port}, which is Temporal's, where a job could answer its own gates. Remove it.`),
  ];
}

/** Refuses a graph that would weaken what the user's config demands. */
export async function requireWithinConfig(graph: Graph, root: string): Promise<void> {
  const plan = realOf(resolve(root, graph.project.source ?? '.'));
  const places = { home: realOf(homeFolder()), outsidePlan: isUnder(realOf(resolve(root)), plan) ? undefined : plan };
  const problems = beyondConfig(graph, { ...(await loadConfig()), file: configFile() }, places);
  if (problems.length > 0)
    throw badInput(["Your config demands a sandbox, and a graph can't weaken that.", ...problems].join('\n'));
}

/** Fails closed: what asks for a sandbox gets one that works, or does not start. */
export async function requireSandbox(confined: RunSandbox | undefined, checkout?: Checkout): Promise<void> {
  if (!confined) return;
  const place = confined.sandbox.demand?.file ?? 'the graph';
  const problems = problemsWith(confined, checkout);
  if (problems.length > 0) throw badInput([`The \`sandbox\` in ${place} can't be used.`, ...problems].join('\n'));
  const { level, detail, fix } = await diagnoseSandbox(true);
  if (level === 'failure') throw badInput(`A sandbox was asked for, and there is none here. ${detail}\n  Fix: ${fix}`);
}

/** Where package managers keep a user's own registry, with the words that set one. */
const REGISTRY_FILES = {
  '~/.npmrc': /^\s*(@[\w.-]+:)?registry\s*=/m,
  '~/.yarnrc.yml': /npmRegistryServer/,
  '~/.config/pip/pip.conf': /index[-_]url/,
  '~/.pip/pip.conf': /index[-_]url/,
  '~/.config/uv/uv.toml': /index/,
  '~/.cargo/config.toml': /registr(y|ies)|replace-with/,
  '~/.m2/settings.xml': /<mirror>|<repository>/,
  '~/.config/go/env': /^GO(PROXY|PRIVATE)=/m,
};

/** Nothing fails for want of these. The public registry would be asked instead, for a package of the same name. */
async function diagnoseRegistries({ read, write, env }: Sandbox): Promise<Diagnosis[]> {
  const files: string[] = [];
  for (const [file, words] of Object.entries(REGISTRY_FILES))
    if (!isWithin([...read, ...write], file) && words.test(await readSettings(realOf(file)))) files.push(file);
  const names = withoutSecrets(jobEnvironment(process.env), env).withheld.filter((name) =>
    /INDEX(_URL)?$|REGISTRY$|^GOPROXY$/i.test(name),
  );
  const lines = [
    ...(files.length > 0 ? [settingText('read', [...read, ...files])] : []),
    ...(names.length > 0 ? [settingText('env', [...env, ...names])] : []),
  ];
  if (lines.length === 0) return [];
  const detail = `Jobs won't see the package registry that is set in ${[...files, ...names].join(', ')}, and will use the public one.`;
  const fix = `If the project needs it, put \`${lines.join('` and `')}\` under \`sandbox:\`. Jobs then see any token there.`;
  return [{ subject: 'sandbox', level: 'warning', detail, fix }];
}

/** What opens nothing, as after a slip of the keyboard, or more than the user may think. */
export async function diagnoseOpenings(sandbox: Sandbox): Promise<Diagnosis[]> {
  const missing = [...sandbox.read, ...sandbox.write]
    .filter((path) => !existsSync(realOf(path)))
    .map((path): Diagnosis => ({
      subject: 'sandbox',
      level: 'warning',
      detail: `${path} does not exist, so jobs won't have it.`,
      fix: 'Create it, or correct it under `sandbox:`.',
    }));
  const onPath = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const risks = [
    ...[...sandbox.read, ...sandbox.write]
      .filter(holdsKeys)
      .map((path) => `${path} may hold your keys, and every job can read it.`),
    ...sandbox.write
      .filter((path) => onPath.some((folder) => isWithin([path], folder)))
      .map((path) => `Jobs can write ${path}, and so replace programs on your PATH.`),
  ].map((detail): Diagnosis => ({
    subject: 'sandbox',
    level: 'warning',
    detail,
    fix: 'Remove it, unless the work needs it.',
  }));
  return [...missing, ...risks, ...(await diagnoseRegistries(sandbox))];
}

/** What `plan` shows. It starts no sandbox, since a graph may be meant for another machine, and needs no sound config. */
export async function describeSandbox(
  graph: Graph,
  findRoot: () => Promise<string>,
  tell: Tell,
): Promise<(Sandbox & { text: string }) | undefined> {
  const config = await loadConfig().catch(
    (error: unknown) => void tell(`Your config is left out: ${messageOf(error)}`),
  );
  if (config?.sandbox) await requireWithinConfig(graph, await findRoot());
  const sandbox = sandboxOf({ graph: graph.sandbox, config: { ...config, file: configFile() } });
  return sandbox && { ...sandbox, text: sandboxText(sandbox, graph) };
}

export { sandboxFor };
