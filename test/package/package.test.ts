// The package as its users get it: installed in an empty folder, with dependencies from the registry.
import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { checks, exec, Site } from '../support/cli';
import { tempDir } from '../support/repo';
import { serve } from '../support/serve';

const PROJECT = resolve(__dirname, '../..');
const INSTALL_MS = 900_000;

async function succeed(program: string, args: string[], cwd: string, env = process.env) {
  const result = await exec(program, args, { cwd, env });
  if (result.code !== 0) throw new Error(`${program} ${args.join(' ')}\n${result.stdout}${result.stderr}`);
  return result;
}

async function tarball(): Promise<string> {
  const folder = tempDir();
  await succeed('npm', ['pack', '--pack-destination', folder], PROJECT);
  return join(folder, readdirSync(folder)[0]);
}

const routes: [string, () => Promise<string>][] = [['a tarball', tarball]];
// This takes the last commit, and installs all the development tools to build it.
if (process.env.FROM_GIT) routes.push(['a git URL', async () => `git+${pathToFileURL(PROJECT)}`]);

describe.each(routes)('installed from %s', (_, source) => {
  const folder = tempDir();
  const installed = join(folder, 'node_modules/execgraph');
  const bin = join(folder, 'node_modules/.bin/execgraph');
  let site: Site;

  beforeAll(async () => {
    writeFileSync(join(folder, 'package.json'), '{}');
    await succeed('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', await source()], folder);
    site = await Site.open();
  }, INSTALL_MS);

  test('it holds only built files, the schema, the skill and the licence, and no path of this machine', () => {
    const files = readdirSync(installed, { recursive: true, encoding: 'utf8' }).filter(
      (path) => !path.startsWith('node_modules') && statSync(join(installed, path)).isFile(),
    );
    expect(
      files.filter((path) => !/^dist\/([\w-]+\.js|browser\.css|types\/.+\.d\.ts)$|^README\.md$/.test(path)).sort(),
    ).toEqual(['LICENSE', 'package.json', 'schema/execution-graph.schema.json', 'skills/execgraph/SKILL.md']);
    const read = (path: string) => readFileSync(join(installed, path), 'utf8');
    expect(files.filter((path) => read(path).includes(`${PROJECT}/`))).toEqual([]);
    const map = JSON.parse(Buffer.from(read('dist/workflows.js').split('base64,').at(-1), 'base64').toString());
    expect(map.sources).toContain('workflows/run.ts');
    expect([map.sources.filter((path) => /(^|\|)\//.test(path)), map.sourcesContent]).toEqual([[], undefined]);
  });

  test('its command runs a graph to the end', async () => {
    const trial = site.plan({
      execution_policy: { reviews: ['combined'] },
      nodes: { a: checks('test -f a.txt'), b: { depends_on: ['a'] } },
    });
    const { json } = await succeed(bin, ['run', trial.file, '--id', trial.id, '--json'], site.repo.root, site.env);
    expect([json.state, trial.landed()]).toEqual(['done', ['a', 'b']]);
  });

  test("it serves its page, and writes a report's, with no development package", async () => {
    const server = await serve(site, [], bin);
    const texts = await Promise.all(
      ['/', '/browser.js', '/browser.css', '/api/home'].map(async (path) => (await server.get(path)).text),
    );
    expect(texts).toEqual(
      ['/browser.js', 'Needs you', '.hljs-keyword', '"state":"done"'].map((text) => expect.stringContaining(text)),
    );
    expect((await succeed(bin, ['report', '--html'], site.repo.root, site.env)).stdout).toContain('class="node done"');
    await server.stop();
  });

  test('a TypeScript program compiles against its API, and runs a graph', async () => {
    copyFileSync(join(__dirname, 'consumer.ts'), join(folder, 'consumer.mts'));
    const [, documented] = /```ts\n(.*?)```/s.exec(readFileSync(join(PROJECT, 'docs/api.md'), 'utf8'));
    writeFileSync(join(folder, 'documented.mts'), documented);
    const flags = '--strict --target es2023 --lib es2023 --module node16 --types node'.split(' ');
    const types = ['--typeRoots', join(PROJECT, 'node_modules/@types')];
    await succeed(
      join(PROJECT, 'node_modules/.bin/tsc'),
      [...flags, ...types, 'consumer.mts', 'documented.mts'],
      folder,
    );
    const { file } = site.plan({ execution_policy: { require_human_activation: true }, nodes: { a: {} } });
    const { json } = await succeed(process.execPath, [join(folder, 'consumer.mjs'), file], site.repo.root, site.env);
    expect(json).toEqual({ strategy: 'SEQUENTIAL', state: 'done' });
    expect(site.repo.files('execgraph/from-the-api')).toContain('a.txt');
  });
});
