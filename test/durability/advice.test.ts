// Advice that names a command or a flag that does not exist leaves a person stuck.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';

const ROOT = join(__dirname, '../..');
const filesIn = (folder: string) =>
  (readdirSync(join(ROOT, folder), { recursive: true }) as string[])
    .filter((name) => /\.(ts|md)$/.test(name))
    .map((name) => join(ROOT, folder, name));

test('every command and flag that a message or a page suggests exists', async () => {
  const program = new Command();
  for (const file of filesIn('src/cli/usage'))
    for (const [name, add] of Object.entries<any>(await import(file))) if (name.endsWith('Commands')) add(program);
  const exists = (name: string, flags: string[]) => {
    const command = program.commands.find((one) => one.name() === name);
    return command && flags.every((flag) => flag === '--help' || command.options.some(({ long }) => long === flag));
  };

  const files = [...['src', 'activities', 'workflows', 'docs'].flatMap(filesIn), join(ROOT, 'README.md')];
  const advice = files.flatMap((file) => {
    const text = readFileSync(file, 'utf8');
    const blocks = text.match(/^```sh\n[^`]*/gm) ?? [];
    return [...text.matchAll(/[`']execgraph ([a-z]+)\b([^`\n|]*)(?=`|',?$)/gm)].concat(
      blocks.flatMap((block) => [...block.matchAll(/^execgraph ([a-z]+)([^#\n|&]*)/gm)]),
    );
  });
  const wrong = advice.filter(([, name, rest]) => !exists(name, rest.match(/--[a-z-]+/g) ?? []));
  expect(advice.length).toBeGreaterThan(40);
  expect(wrong.map(([text]) => text)).toEqual([]);
});
