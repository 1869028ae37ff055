// What the pages show must hold for today's product: graphs load, commands parse, and links lead somewhere.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import MarkdownIt from 'markdown-it';
import { parse, stringify } from 'yaml';
import { commandLine } from '../src/cli/program';
import { parseGraph } from '../src/graph/load';
import { loadConfig } from '../src/store/config';
import { Repo, tempDir } from './support/repo';

const ROOT = resolve(__dirname, '..');
const read = (path: string) => readFileSync(resolve(ROOT, path), 'utf8');
const filesIn = (folder: string, ending: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

const PAGES = ['README.md', ...filesIn('docs', '.md'), ...filesIn('skills', '.md')];
const COMMANDS = commandLine().commands.map((command) => command.name());
const SCRIPTS = Object.keys(JSON.parse(read('package.json')).scripts);

const blocksOf = (page: string) => new MarkdownIt().parse(read(page), {});
const tokensOf = (page: string) => blocksOf(page).flatMap((block) => block.children ?? [block]);
const fences = (page: string, ...languages: string[]) =>
  tokensOf(page)
    .filter(({ type, info }) => type === 'fence' && languages.includes(info))
    .map(({ content }) => content);
const spans = (page: string) =>
  tokensOf(page)
    .filter(({ type }) => type === 'code_inline')
    .map(({ content }) => content);

function graphProblems(text: string): unknown[] {
  const parsed = parseGraph(text, 'execution-graph.yaml');
  return parsed.kind === 'graph' ? parsed.warnings : parsed.problems;
}

/** A block with no nodes is part of a graph, or else the user's config. */
async function yamlProblems(text: string): Promise<unknown[]> {
  const value = parse(text);
  if (value.nodes) return graphProblems(text);
  const node = { goal_condition: 'It is done.', verification: { required_checks: ['true'] } };
  const problems = graphProblems(stringify({ ...value, nodes: { a: node } }));
  if (problems.length === 0) return [];
  const XDG_CONFIG_HOME = tempDir();
  new Repo(XDG_CONFIG_HOME).write({ 'execgraph/config.yaml': text });
  return loadConfig({ XDG_CONFIG_HOME }).then(
    () => [],
    () => problems,
  );
}

/** The arguments of each use of execgraph in some shell text. A placeholder such as `<id>` stands for a value. */
function invocations(text: string): string[][] {
  const plain = text.replaceAll('\\\n', ' ').replace(/<[\w -]+…?>|\[\w+\]|…/g, '1');
  const uses = plain.matchAll(/(?:^|[;&|($]|npx|\w=\S*) *execgraph +((?:'[^']*'|"[^"]*"|[^\n;&|)>#])+)/gm);
  return [...uses].map(([, rest]) =>
    rest.match(/'[^']*'|"[^"]*"|\S+/g).map((word) => word.replace(/^['"]|['"]$/g, '')),
  );
}

/** Why the real command line refuses these arguments, if it does. Nothing is run. Prose may leave values out. */
function usageProblems(args: string[], inProse = false): string[] {
  const program = commandLine();
  for (const command of [program, ...program.commands]) command.configureOutput({ writeOut() {}, writeErr() {} });
  for (const command of program.commands) command.action(() => {});
  try {
    program.parse(args, { from: 'user' });
    return [];
  } catch ({ exitCode, code, message }) {
    return exitCode === 0 || (inProse && /missingArgument/i.test(code)) ? [] : [`${args.join(' ')}: ${message}`];
  }
}

/** As GitHub names them. */
const anchorsOf = (page: string) =>
  blocksOf(page)
    .filter((_, index, blocks) => blocks[index - 1]?.type === 'heading_open')
    .map(({ content }) =>
      content
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );

function leadsSomewhere(page: string, link: string): boolean {
  const [path, anchor] = decodeURI(link).split('#');
  const target = path ? resolve(ROOT, dirname(page), path) : resolve(ROOT, page);
  return existsSync(target) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

describe.each(PAGES)('%s', (page) => {
  test('its graphs are valid', async () => {
    expect((await Promise.all(fences(page, 'yaml').map(yamlProblems))).flat()).toEqual([]);
  });

  test('its commands parse', () => {
    const shell = fences(page, 'sh', 'bash', 'console', 'text', '');
    // Prose also writes a command with its flags, and without the program's name.
    const prose = spans(page).map((span) =>
      COMMANDS.some((name) => span.startsWith(`${name} -`)) ? `execgraph ${span}` : span,
    );
    expect([
      ...shell.flatMap(invocations).flatMap((args) => usageProblems(args)),
      ...prose
        .filter((span) => !span.startsWith('execgraph <'))
        .flatMap(invocations)
        .flatMap((args) => usageProblems(args, true)),
    ]).toEqual([]);
    const named = (pattern: RegExp) => [...[...shell, ...prose].join('\n').matchAll(pattern)].map(([, name]) => name);
    expect(SCRIPTS).toEqual(expect.arrayContaining(named(/npm run ([\w:]+)/g)));
    expect(named(/ (examples\/\S+)/g).filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
  });

  test('the source files that it names exist', () => {
    const paths = spans(page).filter((span) =>
      /^(src\/[\w-]+|activities|workflows|scripts|test)\/[\w./-]+\.(ts|mjs)$/.test(span),
    );
    expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
  });

  test('its relative links resolve', () => {
    const links = tokensOf(page).flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? []);
    expect(links.filter((link) => !/^[a-z]+:/.test(link) && !leadsSomewhere(page, link))).toEqual([]);
  });
});

test.each(filesIn('examples', '.yaml'))('%s is valid', (file) => {
  expect(graphProblems(read(file))).toEqual([]);
});

test.each(COMMANDS)('%s is on the page of commands, and its help has an example that parses', (name) => {
  expect(spans('docs/commands.md').map((span) => span.split(' ')[0])).toContain(name);
  let help = '';
  const command = commandLine().commands.find((one) => one.name() === name);
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  const examples = invocations(help.split('Example:')[1]);
  expect(examples.map(([first]) => first)).toContain(name);
  expect(examples.flatMap((args) => usageProblems(args))).toEqual([]);
});

test("the program's own help groups the commands, and has an example that parses", () => {
  let help = '';
  commandLine()
    .configureOutput({ writeOut: (text) => (help += text) })
    .outputHelp();
  expect(help).toMatch(/^Planning:\n {2}init /m);
  const examples = invocations(help.split('Example:')[1]);
  expect(examples.map((args) => [args[0], usageProblems(args)])).toContainEqual(['run', []]);
});

test('these checks notice a wrong flag, command, key and link', async () => {
  const uses = invocations("cd a && execgraph run --fast # no\nexecgraph walk | cat\n$ execgraph answer a 'b; c'");
  expect(uses.map((args) => usageProblems(args).length)).toEqual([1, 1, 0]);
  expect(await yamlProblems('execution_policy: { revews: [] }')).toHaveLength(1);
  const links = ['graph.md#nodes', 'graph.md#none', 'none.md'];
  expect(links.map((link) => leadsSomewhere('docs/api.md', link))).toEqual([true, false, false]);
});
