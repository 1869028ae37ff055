// What the tests of a single forge start from.
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type ForgeOptions, openForge } from '../../../src/forges/registry';
import { type Files, makeRepo, tempDir } from '../../support/repo';
import type { TestForge } from './types';

/** A project with an open request for the branch `work`, which adds `a.txt` and these files. */
export async function withRequest(server: TestForge, files: Files = {}) {
  const repo = makeRepo();
  const project = await server.newProject(repo.root);
  repo.git('checkout', '--quiet', '-b', 'work');
  const commit = repo.commit({ 'a.txt': 'one\ntwo\n', ...files });
  repo.git('push', '--quiet', 'origin', 'work');
  const open = async (options: Partial<ForgeOptions> = {}) =>
    (await openForge({ remoteUrl: project.remoteUrl, cwd: repo.root, env: server.env, ...options })).forge;
  const forge = await open();
  const request = await forge.createRequest('work', { title: 'Add it', body: 'Why.', base: 'main', draft: false });
  return { repo, project, commit, open, forge, request };
}

export type Scene = Awaited<ReturnType<typeof withRequest>>;

/** The environment, with this script first on its PATH. */
export function withScript(env: NodeJS.ProcessEnv, name: string, script: string): NodeJS.ProcessEnv {
  const folder = tempDir();
  writeFileSync(join(folder, name), script, { mode: 0o755 });
  return { ...env, PATH: folder + delimiter + env.PATH };
}
