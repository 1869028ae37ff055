import type { AgentSpec } from '../graph/model';
import { probe } from '../jobs/sandbox/probe';
import { findProgram } from '../os/programs';
import type { Diagnosis } from '../policy/diagnosis';
import { oneLine, tail } from '../text/excerpt';
import { redactor } from '../text/redact';
import type { AgentInvocation } from './adapter';
import { ADAPTERS, commandOf, type Place, withProgramFound } from './registry';
import { type AgentSite, confineAgent } from './sandbox';

/**
 * Whether an agent could work here: its program, its login and its settings. Makes no model request.
 * `shell` is where the user works, if that is not where the call will run.
 */
export async function checkAgent(
  spec: AgentSpec,
  { cwd, env, access, site }: Pick<AgentInvocation, 'cwd' | 'env' | 'access'> & { site?: AgentSite },
  shell: Place = { cwd, env },
): Promise<Diagnosis[]> {
  const adapter = ADAPTERS[spec.use];
  const command = commandOf(withProgramFound(spec, shell, { cwd, env }));
  const { confinement, env: own } = site ? await confineAgent(site, spec, { access: 'read' }) : {};
  const agent = { command, args: spec.args ?? [], cwd, env: { ...env, ...spec.env, ...own }, access, confinement };
  const program = await checkProgram(spec, agent);
  const rest = program.level === 'ok' && adapter.examine ? await adapter.examine(agent) : [];
  return [program, ...rest].map((found) => ({ ...found, subject: `${spec.use} ${found.subject}` }));
}

async function checkProgram(spec: AgentSpec, agent: AgentInvocation): Promise<Diagnosis> {
  const subject = 'program';
  const usual = ADAPTERS[spec.use].program;
  const failure = (detail: string): Diagnosis => ({
    subject,
    level: 'failure',
    detail,
    fix:
      usual && !spec.command
        ? `Install it with \`${usual.install}\`, or choose another agent with --agent.`
        : "Set the agent's `command` to a program that exists and is executable.",
  });

  const [name] = agent.command;
  if (!name) return failure(`The ${spec.use} agent has no \`command\`.`);
  const path = findProgram(name, agent.cwd, agent.env.PATH);
  if (!path) return failure(name.includes('/') ? `${name} is not an executable file.` : `${name} is not on PATH.`);
  // Any other program might take `--version` for the start of its work.
  if (!usual) return { subject, level: 'ok', detail: path };

  const { ok, stdout, stderr } = await probe(agent, '--version');
  if (!ok) return failure(`\`${name} --version\` failed: ${tail(oneLine(redactor(agent.env)(stderr || stdout)), 300)}`);
  const detail = `${tail(oneLine(stdout), 100)} at ${path}`;
  if (!isOlder(stdout, usual.lowestVersion)) return { subject, level: 'ok', detail };
  return {
    subject,
    level: 'failure',
    detail: `${detail} is too old: execgraph needs ${usual.lowestVersion} or later.`,
    fix: `Update it, as with \`${usual.install}\`.`,
  };
}

/** A wrapper may print other lines first. One that prints no version, or a build from source, passes. */
function isOlder(printed: string, lowest: string): boolean {
  const version = printed.match(/(?<![\d.])\d+\.\d+\.\d+/g)?.at(-1);
  return version !== undefined && version !== '0.0.0' && version.localeCompare(lowest, 'en', { numeric: true }) < 0;
}
