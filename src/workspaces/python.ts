// Python environments. `pip install -e .` writes the checkout's path into one, so it imports that from any folder.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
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

/** Whether a `site-packages` folder holds an editable install of something in one of the folders. */
export const linksTo = (sitePackages: string, folders: string[]): boolean =>
  namesIn(sitePackages)
    .filter((name) => /\.(pth|egg-link)$|^_+editable.*\.py$/.test(name))
    .map((name) => readFileSync(join(sitePackages, name), 'utf8'))
    .some((text) => repoint(text, { from: folders, to: '', except: [] }) !== text);

export const importsFrom = (environment: string, folders: string[]): boolean =>
  namesIn(join(environment, 'lib'))
    .filter((name) => /^(python|pypy)/.test(name))
    .some((name) => linksTo(join(environment, 'lib', name, 'site-packages'), folders));
