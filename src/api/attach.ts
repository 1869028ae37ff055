// Giving a person a node's workspace, with the agent's own interactive program or a shell in it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { jobPlaceIn, type RunContext, unitOf } from '../../activities/context';
import { ADAPTERS, commandOf, withProgramFound } from '../agents/registry';
import { confineAgent } from '../agents/sandbox';
import { failed, messageOf } from '../errors';
import { chainOf } from '../graph/model';
import { confinementOf } from '../jobs/sandbox/confinement';
import type { Confinement } from '../jobs/sandbox/model';
import { spawnConfined } from '../jobs/sandbox/spawn';
import type { Tell } from '../os/tell';
import { agentNames } from '../policy/agents';
import { hasEnded, type NodeStatus, type Status } from '../policy/status';
import { nodeNamed } from '../policy/targets';
import { loadConfig, withDefaults } from '../store/config';
import type { Run } from '../store/runs';
import { openStatus, signal, waitForStatus } from './steer';
import { contextOf, workspaceOf } from './workspace';

interface Program {
  /** For the person, such as "a shell". */
  what: string;
  argv: string[];
  env: Record<string, string>;
  /** A confined run's workspace is opened in its sandbox, since even `git status` can run what a job left there. */
  confinement?: Confinement;
}

async function conversationIn(
  context: RunContext,
  { id, attached }: NodeStatus,
  cwd: string,
): Promise<Program | undefined> {
  const { plan, run } = context;
  const { agent: name, conversation } = attached ?? {};
  const nameOf = agentNames(plan);
  const planned = unitOf(context, id)
    .members.flatMap(({ agent }) => chainOf(agent ?? plan.agents.implementer))
    .find((one) => nameOf(one) === name);
  const args = planned && conversation !== undefined && ADAPTERS[planned.use].interactive?.(conversation);
  if (!planned || !args) return undefined;
  const { env, site } = await jobPlaceIn(context, cwd);
  const spec = withDefaults(planned, await loadConfig(context.env));
  const agent = withProgramFound(spec, { cwd: run.refs.root, env: context.env }, { cwd, env });
  const { confinement, env: own } = site ? await confineAgent(site, agent, { access: 'write' }) : {};
  const argv = [...commandOf(agent), ...args];
  return { what: `its conversation with ${name}`, argv, env: { ...env, ...agent.env, ...own }, confinement };
}

async function shellIn(context: RunContext, cwd: string): Promise<Program> {
  const { env, site } = await jobPlaceIn(context, cwd);
  const shell = process.env.SHELL || 'sh';
  const programs = shell.startsWith('/') ? [shell] : [];
  return {
    what: 'a shell',
    argv: [shell],
    env,
    confinement: site && confinementOf(site, { access: 'write', programs }),
  };
}

/** Returns when the program has ended, however it is ended, so that the node can be given back. */
async function runInTerminal({ argv, env, confinement }: Program, cwd: string): Promise<void> {
  const [command = '', ...args] = argv;
  const child = confinement
    ? spawnConfined({ argv, cwd, env, confinement, isInteractive: true }, [0, 1, 2]).outside
    : spawn(command, args, { cwd, env, stdio: 'inherit' });
  const passOn = (name: NodeJS.Signals): void => void child.kill(name);
  // The terminal sends Ctrl-C to the program itself.
  const handlers = Object.entries({ SIGINT: () => {}, SIGQUIT: () => {}, SIGHUP: passOn, SIGTERM: passOn });
  // Ctrl-Z would not reach the sandbox, and would leave the person in their own shell with it still reading.
  if (confinement) handlers.push(['SIGTSTP', () => {}]);
  for (const [name, handler] of handlers) process.on(name, handler);
  try {
    await once(child, 'exit');
  } catch (error) {
    throw failed(`${command} could not be started: ${messageOf(error)}`);
  } finally {
    for (const [name, handler] of handlers) process.off(name, handler);
  }
}

export const release = (run: Run, node: string, tell?: Tell): Promise<Status> =>
  signal(run, 'detach', { node }, { tell });

/** Stops the node if it is active, and holds it at a gate until the person has left. Returns the status after that. */
export async function attach(
  run: Run,
  name: string,
  { shell, tell }: { shell?: boolean; tell: Tell },
): Promise<Status> {
  const before = await openStatus(run);
  const { id, state } = nodeNamed(before, nodeNamed(before, name).lands_with ?? name);
  const context = await contextOf(run, before);
  const folder = async (): Promise<string> => {
    const found = await workspaceOf(context, id);
    if (found) return found.workspace.path;
    const elsewhere = context.store.isShared ? ' If another host has it, attach there.' : '';
    throw failed(`${id} is ${state}, and has no workspace on this machine.${elsewhere}`);
  };
  // Nothing is stopped for a workspace that is not there.
  await folder();
  await signal(run, 'attach', { node: id }, { tell });
  try {
    if (state === 'active') tell(`Stopping ${id}…`);
    const status = await waitForStatus(run, `stop ${id}`, (now) => nodeNamed(now, id).state !== 'active', tell);
    if (hasEnded(status)) throw failed(`The run ${run.id} ended first: it is ${status.state}.`);
    const cwd = await folder();
    const program =
      (!shell && (await conversationIn(context, nodeNamed(status, id), cwd))) || (await shellIn(context, cwd));
    tell(
      `Opening ${program.what} in ${cwd}${program.confinement ? ', inside its sandbox, where Ctrl-Z does nothing' : ''}\nNo agent of the run works there until you leave, with Ctrl-D or \`exit\`.`,
    );
    await runInTerminal(program, cwd);
  } catch (error) {
    await release(run, id, tell).catch((also: unknown) => tell(messageOf(also)));
    throw error;
  }
  return release(run, id, tell);
}
