// From a remote's address to the adapter for its forge.
import { badInput } from '../errors';
import { probe } from '../os/programs';
import { FORGE_NAMES, type ForgeName } from '../policy/pull/forge-facts';
import { type ForgeAddress, forgeAddress } from './address';
import { type Adapter, type Context, isInstalled } from './client';
import type { Forge } from './forge';
import { gitea } from './gitea';
import { github } from './github';
import { gitlab } from './gitlab';

export { forgeAddress };

export interface ForgeOptions extends Omit<Context, 'address'> {
  remoteUrl: string;
  /** Default: by the host. */
  name?: ForgeName;
}

const ADAPTERS: Record<ForgeName, Adapter> = { github, gitlab, gitea };
const PUBLIC_HOSTS = new Map<string, ForgeName>([
  ['github.com', 'github'],
  ['gitlab.com', 'gitlab'],
  ['codeberg.org', 'gitea'],
  ['gitea.com', 'gitea'],
]);

/** The public forges also take git's traffic under names such as `ssh.github.com`. */
function publicHost(host: string): string | undefined {
  const plain = host.replace(/^(www|ssh|altssh)\./, '');
  return PUBLIC_HOSTS.has(plain) ? plain : undefined;
}

/** People with two accounts give a host another name, such as `github-work`, in ssh's config. */
async function realHost({ host, origin }: ForgeAddress, { cwd, env }: ForgeOptions): Promise<string> {
  if (origin || publicHost(host)) return publicHost(host) ?? host;
  const { stdout } = await probe({ command: ['ssh'], cwd, env }, '-G', host);
  const real = /^hostname (\w[\w.-]*)$/m.exec(stdout)?.[1] ?? host;
  // A full name is more likely to be the forge's than the machine that ssh is sent to.
  return publicHost(real) ?? (host.includes('.') ? host : real);
}

async function detect(context: Context): Promise<ForgeName> {
  const { host } = context.address;
  const named = FORGE_NAMES.filter((name) => host.includes(name));
  const byHost = PUBLIC_HOSTS.get(host) ?? (named.length === 1 ? named[0] : undefined);
  if (byHost) return byHost;
  const installed = FORGE_NAMES.filter((name) => isInstalled(ADAPTERS[name].program, context));
  const logins = await Promise.all(installed.map((name) => ADAPTERS[name].hasLogin(context)));
  const [name, ...others] = installed.filter((_, index) => logins[index]);
  if (name && others.length === 0) return name;
  const why = `${name ? 'more than one' : 'none'} of gh, glab and tea is ${installed.length > 0 ? 'logged in to it' : 'installed'}`;
  throw badInput(`Can't tell which forge ${host} is: ${why}. Name it with --forge github, gitlab or gitea.`);
}

/** A missing client or login shows at the first request. */
export async function openForge(options: ForgeOptions): Promise<{ name: ForgeName; forge: Forge }> {
  const { remoteUrl, name: given, ...rest } = options;
  const address = forgeAddress(remoteUrl);
  // The address is not quoted, since it may hold a token.
  if (!address) {
    throw badInput(
      "The remote's address is not that of a repository on a forge, such as https://HOST/OWNER/NAME. Choose another with --remote.",
    );
  }
  const context = { ...rest, address: { ...address, host: await realHost(address, options) } };
  const name = given ?? (await detect(context));
  return { name, forge: await ADAPTERS[name].open(context) };
}
