import picomatch from 'picomatch';
import { isManifest, proposeCommands } from '../../src/import/toolchains';

/** An object stands for its JSON. */
export type Project = Record<string, string | object>;

/** Also asserts that a BOM and CRLF change nothing. */
export function proposalsFor(project: Project, planned: string[] = [], ignored: string[] = []) {
  const propose = (save: (text: string) => string) => {
    const manifests = Object.entries(project)
      .filter(([path]) => isManifest(path))
      .map(([path, content]) => [path, save(typeof content === 'string' ? content : JSON.stringify(content, null, 2))]);
    return proposeCommands({ files: Object.keys(project), ignored, manifests: Object.fromEntries(manifests) }, planned);
  };
  const proposals = propose((text) => text);
  expect(propose((text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual(proposals);
  return proposals;
}

/** Those of the paths whose change makes the project's setup run again. */
export function rerunFor(project: Project, paths: string[]): string[] {
  const inputs = proposalsFor(project).setup.flatMap((step) => step.inputs);
  const globs = inputs.flatMap((input) => [input, `${input}/**`]);
  return paths.filter((path) => inputs.includes(path) || picomatch.isMatch(path, globs, { dot: true }));
}
