// Checks run at the repository's root, but a plan often leaves out the folder that its commands are meant for.
import { unique } from '../graph/collections';
import { shortList } from '../text/excerpt';
import type { AddNote } from './notes';
import type { PlanTask } from './plan';

const MANIFESTS: [RegExp, string[]][] = [
  [/^(?:npm|npx|pnpm|yarn|bunx?) /, ['package.json', 'pnpm-workspace.yaml']],
  [/^cargo /, ['Cargo.toml']],
  [/^go /, ['go.mod', 'go.work']],
  [/^(?:uv|poetry) /, ['pyproject.toml']],
];
const NAMES_FOLDER = /(?:^| )(?:cd|-C|--(?:prefix|cwd|dir|directory|project|manifest-path))[ =]/;

/** Moves a check to the only folder with its program's manifest, where the root has none and will get none. */
export function placeChecks(tasks: PlanTask[], existing: string[], note: AddNote): void {
  const planned = new Set(tasks.flatMap((task) => task.files));
  for (const [program, names] of MANIFESTS) {
    if (names.some((name) => planned.has(name) || existing.includes(name))) continue;
    const all = unique(
      existing.flatMap((path) => (names.includes(path.replace(/.*\//, '')) ? [path.replace(/[^/]+$/, '')] : [])),
    );
    const folders = all.filter((folder) => !all.some((other) => other !== folder && folder.startsWith(other)));
    const [only] = folders.length === 1 && /^\w[\w./-]*$/.test(folders[0]!) ? folders : [];
    const place = (command: string, line: number): string => {
      if (folders.length === 0 || !program.test(command) || NAMES_FOLDER.test(command)) return command;
      // A path from the root would be wrong in the folder.
      if (only && !command.includes(only)) {
        note(line, `\`${command}\` is run in ${only}, since the root has no ${names[0]}.`);
        return `cd ${only.slice(0, -1)} && ${command}`;
      }
      note(
        line,
        `\`${command}\` is run at the root, which has no ${names[0]}. It may need a \`cd\` to ${shortList(folders, 3)}.`,
      );
      return command;
    };
    for (const task of tasks) task.checks = unique(task.checks.map((command) => place(command, task.line)));
  }
}
