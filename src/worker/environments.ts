// The environment of each run: that of the shell that started it. It may hold keys, so it is never stored, and never
// given to another run.
import { EventEmitter, once } from 'node:events';
import { holderOf } from '../os/file-lock';
import { Mutex } from '../os/mutex';
import type { Repository } from '../store/repository';
import { findRun, type Run } from '../store/runs';
import { noteStall } from '../store/stalls';
import { shellWord } from '../text/escape';
import { secretsIn } from '../text/redact';
import type { Launch } from './launch';
import { recallEnvironments, stopWatchdog, tellWatchdog, watchdogLock } from './watchdog-link';

const BASICS = /^(PATH|HOME|XDG_CONFIG_HOME|TMPDIR)$/;
const PERSONAL = /^(GIT_(AUTHOR|COMMITTER)_\w+|SSH_AUTH_SOCK|(GIT|SSH)_ASKPASS)$/;
const GIT_CONFIG_FILES = /^GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$/;

const ownWhere = (keep: (name: string) => boolean): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => keep(name)));

/** For `notify`, the one job that runs while a run's environment is lost. */
export const basicEnvironment = (): NodeJS.ProcessEnv => ownWhere((name) => BASICS.test(name));

/** Git's settings in variables may hold a key or a name. Only `safe.*` is kept, without which git may not open the repository. */
function safeGitSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const kept = Object.keys(env).filter((name) => /^GIT_CONFIG_KEY_\d+$/.test(name) && /^safe\./i.test(env[name] ?? ''));
  const settings: NodeJS.ProcessEnv = {};
  // Git refuses to start if their numbers have a gap.
  kept.forEach((name, number) => {
    settings[`GIT_CONFIG_KEY_${number}`] = env[name];
    settings[`GIT_CONFIG_VALUE_${number}`] = env[name.replace('KEY', 'VALUE')];
    settings.GIT_CONFIG_COUNT = String(number + 1);
  });
  return settings;
}

/** For saving the work and status of a run whose environment is lost. Git may need any of the machine's variables, but gets nobody's keys or name. */
export function gitEnvironment(): NodeJS.ProcessEnv {
  // One at a time, since of two variables with the same value, `secretsIn` names only one.
  const isSecret = (name: string): boolean => secretsIn({ [name]: process.env[name] }).size > 0;
  const isKept = (name: string): boolean =>
    name.startsWith('GIT_CONFIG_') ? GIT_CONFIG_FILES.test(name) : !isSecret(name) && !PERSONAL.test(name);
  return { ...ownWhere(isKept), ...safeGitSettings(process.env) };
}

const lostText = ({ id }: Run): string =>
  "The run's environment was lost with its worker, so it starts no job. It takes that of the next command aimed at it: " +
  `run \`execgraph watch --run ${shellWord(id)}\` in a shell that has its keys.`;

export class RunEnvironments {
  private readonly byRun = new Map<string, NodeJS.ProcessEnv>();
  private readonly arrivals = new EventEmitter().setMaxListeners(0);
  private readonly telling = new Mutex();
  private watchdogKnows = false;

  /** A background worker has a `launch`, by which its watchdog restarts it. A foreground one lends its own environment. */
  constructor(
    private readonly repo: Repository,
    private readonly launch: Launch | undefined,
  ) {}

  /** Takes over what the last worker had, if its watchdog is still there. */
  async recall(): Promise<void> {
    for (const [run, env] of Object.entries(await recallEnvironments(this.repo))) this.byRun.set(run, env);
    await (this.launch ? this.keepWithWatchdog() : stopWatchdog(this.repo));
  }

  of(run: string): NodeJS.ProcessEnv | undefined {
    return this.byRun.get(run) ?? (this.launch ? undefined : process.env);
  }

  async set(run: string, env: NodeJS.ProcessEnv | undefined): Promise<void> {
    if (env) this.byRun.set(run, env);
    else if (!this.byRun.delete(run)) return;
    const found = findRun(this.repo, run);
    if (found) await noteStall(found, 'environment', undefined);
    this.arrivals.emit(`run ${run}`);
    this.watchdogKnows = false;
    await this.keepWithWatchdog();
  }

  /** Says that it is lost, if it is. */
  async has(run: Run): Promise<boolean> {
    if (this.of(run.id)) return true;
    await noteStall(run, 'environment', lostText(run));
    if (!this.of(run.id)) return false;
    // It came while the note was being written.
    await noteStall(run, 'environment', undefined);
    return true;
  }

  async waitFor(run: Run, signal: AbortSignal): Promise<void> {
    while (!(await this.has(run))) if (!this.of(run.id)) await once(this.arrivals, `run ${run.id}`, { signal });
  }

  /** Also starts the watchdog again if it has died. */
  keepWithWatchdog(): Promise<void> {
    const { repo, launch } = this;
    return this.telling.run(async () => {
      if (!launch || (this.watchdogKnows && holderOf(watchdogLock(repo)))) return;
      this.watchdogKnows = true;
      if (!(await tellWatchdog(repo, { launch, environments: Object.fromEntries(this.byRun) })))
        this.watchdogKnows = false;
    });
  }
}
