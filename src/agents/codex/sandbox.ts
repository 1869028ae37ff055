// The folders that a writing call needs beside those that Codex's sandbox gives it, and what it needs in execgraph's.
import { existsSync, lstatSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { packageCaches, sharedFolders } from '../../jobs/package-caches';
import { findProgram } from '../../os/programs';
import type { AgentInvocation, Env, SandboxNeeds } from '../adapter';
import { homeOf, settingsIn } from '../settings';
import { folderOf, providerSettings } from './config';

/** Codex makes these read-only inside the workspace, whether or not they exist. */
const PROTECTED = ['.git', '.codex', '.agents', '.aws'];

function cachesOf(env: Env): [program: string, folder: string][] {
  const { cache, gradle } = sharedFolders(env);
  const ofMac = process.platform === 'darwin' ? [join(homeOf(env), 'Library/Caches')] : [];
  // Most tools use these, and every machine has a shell.
  const shared = [cache, ...ofMac].map((folder): [string, string] => ['sh', folder]);
  return [...shared, ...packageCaches(env), ['java', gradle]];
}

/** The sandbox passes over a folder that does not exist, so these must be made first. */
export function writableFolders({ cwd, env }: AgentInvocation): string[] {
  const caches = cachesOf(env)
    .filter(([program, folder]) => isAbsolute(folder) && (existsSync(folder) || findProgram(program, cwd, env.PATH)))
    .map(([, folder]) => folder);
  // The sandbox fails to start on a file, and would follow a link out of the workspace.
  const own = PROTECTED.map((name) => join(cwd, name)).filter(
    (path) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? true,
  );
  return [...own, ...caches];
}

export async function sandboxNeeds(agent: Pick<AgentInvocation, 'env' | 'args'>): Promise<SandboxNeeds> {
  const folder = folderOf(agent.env);
  const { url, key } = await providerSettings(agent);
  return {
    folders: [folder],
    settings: [
      ...settingsIn(folder, /^(prompts|rules|agents|hooks|hooks\.json|\.env)$|\.toml$/),
      // It keeps its own skills beside the user's, and writes them anew.
      ...settingsIn(join(folder, 'skills'), /^[^.]/),
      join(homeOf(agent.env), '.agents'),
    ],
    logins: [join(folder, 'auth.json')],
    isOwnVariable: (name) => /^(CODEX_|OPENAI_BASE_URL$)/.test(name) || name === key,
    provider: ['api.openai.com', 'auth.openai.com', 'chatgpt.com', ...(url ? [url] : [])],
  };
}
