// Python environments. `pip install -e .` writes the checkout's path into one, so it imports that from any folder.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { repoint } from '../text/variables';

const namesIn = (folder: string): string[] => (existsSync(`${folder}/`) ? readdirSync(folder) : []);

export const isVirtualenv = (folder: string): boolean => existsSync(join(folder, 'pyvenv.cfg'));

/** The folders of the virtualenvs and the conda environment that are active or on PATH. */
export function activeEnvironments({ VIRTUAL_ENV, CONDA_PREFIX, PATH = '' }: NodeJS.ProcessEnv): string[] {
  const onPath = PATH.split(delimiter).map(dirname).filter(isVirtualenv);
  const folders = [VIRTUAL_ENV ?? '', CONDA_PREFIX ?? '', ...onPath].filter(isAbsolute);
  return [...new Set(folders.map((folder) => join(folder, '.')))];
}

/** Whether a `site-packages` folder holds an editable install of something in one of the folders, made `since` then. */
export const linksTo = (sitePackages: string, folders: string[], since = 0): boolean =>
  namesIn(sitePackages)
    .filter((name) => /\.(pth|egg-link)$|^_+editable.*\.py$/.test(name))
    .map((name) => join(sitePackages, name))
    .filter((file) => (statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? -1) >= since)
    .map((file) => readFileSync(file, 'utf8'))
    .some((text) => repoint(text, { from: folders, to: '', except: [] }) !== text);

export const importsFrom = (environment: string, folders: string[], since?: number): boolean =>
  namesIn(join(environment, 'lib'))
    .filter((name) => /^(python|pypy)/.test(name))
    .some((name) => linksTo(join(environment, 'lib', name, 'site-packages'), folders, since));

/** An environment outside the workspaces, into which one of them has been installed `since` then. */
export const sharedInstall = (env: NodeJS.ProcessEnv, workspaces: string, since: number): string | undefined =>
  activeEnvironments(env).find((one) => !one.startsWith(`${workspaces}/`) && importsFrom(one, [workspaces], since));
