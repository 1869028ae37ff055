// Takes a project from `init` to a finished run, with a sandbox and without, and has the oracle judge what landed.
import { delimiter } from 'node:path';
import { parse } from 'yaml';
import { sandboxed, Site, type Trial } from '../support/cli';
import { makeRepo } from '../support/repo';
import { Oracle } from './oracle';
import { folderOf, OFFLINE } from './toolchains';

type Files = Record<string, string>;

/** A node whose agent first writes `broken`, and in its fix round `mended`. */
interface Task {
  broken: Files;
  /** A command that the agent then runs, which leaves files that git ignores. */
  leaves?: string;
  /** In the output of the check that fails. */
  symptom: string;
  mended: Files;
}

interface Project {
  programs: string[];
  env?: NodeJS.ProcessEnv;
  /** What its jobs need to read in a sandbox, beside the toolchains. */
  reads?: string[];
  files: Files;
  /** What its developer has run in the checkout. Lock files that it makes are committed. */
  developed: string;
  /** Commands of the shell that starts execgraph. */
  shell?: string;
  /** They run in this order. */
  tasks: Record<string, Task>;
  /** The oracle's commands. */
  fresh: string;
}

export const TIMEOUT = 600_000;

export async function prove(project: Project): Promise<void> {
  const folders = project.programs.map(folderOf);
  const repo = makeRepo(project.files);
  const site = (await Site.open(repo, { ...OFFLINE, ...project.env })).withBubblewrap();
  site.env.PATH = [...folders, site.env.PATH].join(delimiter);
  const succeed = async (...commands: string[]) => {
    const { code, stdout, stderr } = await site.shell(['set -e', ...commands].join('\n'));
    if (code !== 0) throw new Error(`${commands.at(-1)} exited with ${code}:\n${stdout}${stderr}`);
  };
  await succeed(project.developed);
  repo.commit({}, 'Lock the dependencies');

  const { shell = '' } = project;
  await succeed(shell, 'execgraph init');
  const { workspace, verification, sandbox } = parse(repo.read('execution-graph.yaml'));
  expect(sandbox).toBe(true);
  repo.write({ 'execution-graph.yaml': null });

  const tasks = Object.entries(project.tasks);
  const ids = Object.keys(project.tasks);
  const nodes = tasks.map(([id, { broken, mended }], index) => [
    id,
    { files: Object.keys({ ...broken, ...mended }), depends_on: ids.slice(0, index), verification: undefined },
  ]);
  const script = tasks.map(([id, { broken, leaves, mended }]) => [
    id,
    [{ write: broken, sh: leaves }, { write: mended }],
  ]);
  const run = async (more: object) => {
    const graph = { workspace, verification, ...more, nodes: Object.fromEntries(nodes) };
    const trial = site.plan(graph, Object.fromEntries(script));
    await succeed(shell, `execgraph run '${trial.file}' --id ${trial.id} --json`);
    expect((await trial.status()).state).toBe('done');
    expect(trial.landed()).toEqual(ids);
    return trial;
  };
  const [trial, confined] = [await run({}), await run(sandboxed(project.reads))];
  const treesOf = ({ branch }: Trial) => repo.git('log', '--format=%T', branch);
  expect(treesOf(confined)).toBe(treesOf(trial));

  const oracle = new Oracle(repo.root, project.fresh, site.env);
  const commits = oracle.commitsOn(trial.branch);
  expect(commits).toHaveLength(tasks.length);
  for (const [index, [id, { broken, symptom }]] of tasks.entries()) {
    const { passes, output } = oracle.judge(commits[index]);
    if (!passes) throw new Error(`The commit of ${id} landed, but fails in a fresh clone:\n${output}`);
    // The first attempt was indeed broken, and the agent was shown how.
    expect(oracle.judge(`${commits[index]}^`, broken)).toEqual({
      passes: false,
      output: expect.stringContaining(symptom),
    });
    for (const one of [trial, confined])
      expect(one.calls(id).map(({ prompt }) => prompt.includes(symptom))).toEqual([false, true]);
  }
}
