// Where a git remote's address points.

export interface ForgeAddress {
  /** In lower case, without the port. */
  host: string;
  /** Such as `group/subgroup/project`. If the forge is served under a sub-path, an https address starts with that. */
  path: string;
  /** Such as `https://example.com:8443`. An ssh address does not say where the API is. */
  origin?: string;
}

const URL_FORM = /^(https?|ssh|git|git\+ssh|ssh\+git):\/\//i;
const SCP_FORM = /^(?:[^/]*@)?(\[[\da-f:]+\]|[^/:@]+):(?!:|\/\/)(.+)$/i;
/** A host becomes a client's argument, so it may not look like a flag. */
const HOST = /^(\w[\w.-]*|\[[\da-f:]+\])$/;

function partsOf(remoteUrl: string): ForgeAddress | undefined {
  if (!URL_FORM.test(remoteUrl)) {
    const [, host, path] = SCP_FORM.exec(remoteUrl) ?? [];
    return host && path ? { host, path } : undefined;
  }
  try {
    const { protocol, hostname, pathname, origin } = new URL(remoteUrl);
    return { host: hostname, path: decodeURIComponent(pathname), ...(protocol.startsWith('http') && { origin }) };
  } catch {
    return undefined;
  }
}

/** Undefined for a folder, and for anything else that names no repository of an owner. Credentials are dropped. */
export function forgeAddress(remoteUrl: string): ForgeAddress | undefined {
  const parts = partsOf(remoteUrl.trim());
  if (!parts) return undefined;
  const host = parts.host.toLowerCase();
  const segments = parts.path
    .replace(/\.git\/*$/, '')
    .split('/')
    .filter(Boolean);
  if (!HOST.test(host) || segments.length < 2 || segments.some((segment) => /^\.\.?$|@/.test(segment)))
    return undefined;
  return { ...parts, host, path: segments.join('/') };
}

/** For the forges that have no subgroups. */
export const ownerAndName = ({ path }: ForgeAddress): [string, string] => path.split('/').slice(-2) as [string, string];
