// The names that users rely on, read from a build itself so that no list of them can fall out of date.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { exec } from '../support/cli';
import { jsonOf } from './json';
import { cliOf } from './releases';

const node = (build: string, ...args: string[]) => exec(process.execPath, args, { cwd: build, env: {} });

/** Each as `<name>: <its typeof>`. */
export function runtimeExports(build: string): Promise<string[]> {
  const listing = `Object.entries(require('./dist/index.js')).map(([name, value]) => name + ': ' + typeof value)`;
  return jsonOf(node(build, '--print', `JSON.stringify(${listing})`));
}

/** The exports of src/index.ts, from which the declarations are made. Types are among them. */
export function declaredExports(build: string): string[] {
  const index = join(build, 'src/index.ts');
  const program = ts.createProgram([index], {
    module: ts.ModuleKind.Preserve,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    noLib: true,
    types: [],
  });
  const checker = program.getTypeChecker();
  return checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(index))).map(({ name }) => name);
}

/** The entries of a page of help, each with its description, which may wrap. */
async function helpEntries(build: string, ...command: string[]): Promise<string[]> {
  const { stdout } = await node(build, cliOf(build), ...command, '--help');
  return stdout.split('\nExample:')[0].match(/^ {2}\S.*(\n {3,}.*)*/gm) ?? [];
}

export async function commands(build: string): Promise<string[]> {
  const names = (await helpEntries(build)).flatMap((entry) => /^ {2}(\w[\w-]*)/.exec(entry)?.[1] ?? []);
  return names.filter((name) => name !== 'help');
}

/** Each spelling of a flag, with the value that it takes and its choices: `-y`, `--id <value>`, `--until gate`. */
function spellings(entry: string): string[] {
  const [, names, bracket] = /^ {2}((?:-[\w-]+(?:, )?)+)(?: ([<[]))?/.exec(entry) ?? [];
  if (!names) return [];
  const value = { '<': ' <value>', '[': ' [value]' }[bracket] ?? '';
  const choices = /\(choices:([^)]*)\)/.exec(entry)?.[1].match(/(?<=")[\w-]+(?=")/g) ?? [];
  return names.split(', ').flatMap((name) => [name + value, ...choices.map((choice) => `${name} ${choice}`)]);
}

export async function flags(build: string): Promise<string[]> {
  const found = (await helpEntries(build)).flatMap(spellings);
  for (const command of await commands(build))
    found.push(...(await helpEntries(build, command)).flatMap(spellings).map((flag) => `${command} ${flag}`));
  return found;
}

/** Every key that a graph may have, such as `.nodes.*.files`, and every fixed value, as `.nodes.*.tier = fast`. */
export function graphKeys(build: string): string[] {
  const root = JSON.parse(readFileSync(join(build, 'schema/execution-graph.schema.json'), 'utf8'));
  const keysOf = (schema: any, path: string): string[] => [
    // An agent's fallback is an agent again.
    ...(schema.$ref && !path.endsWith('.fallback') ? keysOf(root.definitions[schema.$ref.split('/').pop()], path) : []),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, part]) => [
      `${path}.${key}`,
      ...keysOf(part, `${path}.${key}`),
    ]),
    ...Object.keys(schema.patternProperties ?? {}).map((pattern) => `${path}./${pattern}/`),
    ...(schema.enum ?? []).map((value: unknown) => `${path} = ${value}`),
    ...(schema.anyOf ?? schema.allOf ?? []).flatMap((part: unknown) => keysOf(part, path)),
    ...(schema.items ? keysOf(schema.items, `${path}[]`) : []),
    ...(schema.additionalProperties ? keysOf(schema.additionalProperties, `${path}.*`) : []),
  ];
  return [...new Set(keysOf(root, ''))];
}
