// What a call to an agent needs from its sandbox: its program, its own login and settings, and its provider.
import { basename, isAbsolute } from 'node:path';
import type { AgentSpec } from '../graph/model';
import { confinementOf, type Needs, type SandboxSite } from '../jobs/sandbox/confinement';
import type { Confinement } from '../jobs/sandbox/model';
import { findProgram } from '../os/programs';
import { PROVIDER_URL } from '../policy/sandbox/settings';
import { differs } from '../text/json';
import type { Env } from './adapter';
import { ADAPTERS } from './registry';

export interface AgentSite extends SandboxSite {
  checkout: string;
  /** The agents in the user's config. */
  configured: Partial<AgentSpec>[];
}

const INTERPRETER = /^(node|bun|python[\d.]*|ruby|perl|(ba|da|z)?sh)$/;

/** Where the config demands the sandbox, what a graph says of an agent must open nothing. */
function trustedPart(spec: AgentSpec, { sandbox, configured }: AgentSite): AgentSpec {
  if (!sandbox.demand) return spec;
  // The program's name has been replaced by its path, if only the user's shell finds it.
  const wordsOf = ([program = '', ...rest]: string[] = []): string[] => [basename(program), ...rest];
  const own = configured.find(({ command }) => command && !differs(wordsOf(command), wordsOf(spec.command)));
  const env = Object.entries(spec.env ?? {}).filter(([name, value]) =>
    configured.some((one) => one.env?.[name] === value),
  );
  const args = configured.find((one) => !differs(one.args, spec.args))?.args;
  return { use: spec.use, command: own?.command, args, env: Object.fromEntries(env) };
}

/** The program, and its script if it is an interpreter. */
function programsOf({ use, command }: AgentSpec, { checkout, shell }: AgentSite): string[] {
  const [name = ADAPTERS[use].program?.name ?? '', script = ''] = command ?? [];
  const program = findProgram(name, checkout, shell.PATH);
  return [...(program ? [program] : []), ...(INTERPRETER.test(basename(name)) && isAbsolute(script) ? [script] : [])];
}

/** `env` holds the agent's own secrets, which no other job gets. */
export async function confineAgent(
  site: AgentSite,
  spec: AgentSpec,
  needs: Pick<Needs, 'access' | 'read' | 'write'>,
): Promise<{ confinement: Confinement; env: Env }> {
  const trusted = trustedPart(spec, site);
  const env = { ...site.shell, ...trusted.env };
  const own = await ADAPTERS[spec.use].sandboxNeeds?.({ env, args: trusted.args ?? [] });
  const variables = Object.entries(env).filter(
    ([name]) => own?.isOwnVariable(name) || trusted.env?.[name] !== undefined,
  );
  const urls = variables.filter(([name, value]) => PROVIDER_URL.test(name) && value.includes('://'));
  const confinement = confinementOf(site, {
    ...needs,
    write: [...(needs.write ?? []), ...(own?.logins ?? [])],
    programs: programsOf(trusted, site),
    state: own && { owner: spec.use, folders: own.folders },
    settings: own?.settings,
    files: own?.files,
    provider: [...(own?.provider ?? []), ...urls.map(([, url]) => url)],
  });
  const secrets = variables.filter(([name]) => confinement.withheld.includes(name));
  return { confinement, env: { ...Object.fromEntries(secrets), ...own?.env } };
}
