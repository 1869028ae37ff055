// Builds dist/: the programs, and the workflow bundle, which is too slow to make each time a worker starts.
// With --package it starts from an empty folder, and adds the API's declarations.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { resolve, sep } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';

const forNode = { bundle: true, platform: 'node', target: 'node20', format: 'cjs', logLevel: 'warning' };

/** Packages that the programs get as one file in dist/. */
const BUNDLED = new Map([
  // Its hundred files take longer to load than Node takes to start.
  ['zod', 'zod.js'],
  // An ES module, which Node 20.3 can't `require`.
  ['@secretlint/secretlint-rule-preset-recommend', 'secretlint.js'],
  // Likewise. The two must share one copy of Preact.
  ['preact', 'preact.js'],
  ['preact/jsx-runtime', 'preact.js'],
  ['preact-render-to-string', 'preact.js'],
]);

/** Writes bundles, each with the licences of the packages in it. */
async function buildWithLicences(options) {
  const { outputFiles, metafile } = await build({ ...options, minify: true, metafile: true, write: false });
  const folders = Object.keys(metafile.inputs).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  let licences = '';
  for (const folder of new Set(folders)) {
    const file = (await readdir(folder)).find((name) => /^licen[cs]e/i.test(name));
    licences += `/*! ${folder.split('node_modules/').at(-1)}\n\n${await readFile(`${folder}/${file}`, 'utf8')}*/\n`;
  }
  await mkdir('dist', { recursive: true });
  for (const { path, text } of outputFiles) await writeFile(path, path.endsWith('.js') ? licences + text : text);
}

function buildPackages(file) {
  const names = [...BUNDLED.keys()].filter((name) => BUNDLED.get(name) === file);
  const contents = names.map((name) => `export * from '${name}';`).join('\n');
  const entry = names.length === 1 ? { entryPoints: names } : { stdin: { contents, resolveDir: '.' } };
  return buildWithLicences({ ...forNode, ...entry, outfile: `dist/${file}` });
}

/** The script and the style sheet of the page that `execgraph serve` serves. */
const buildBrowser = () =>
  buildWithLicences({
    entryPoints: { browser: 'src/browser/main.tsx' },
    outdir: 'dist',
    bundle: true,
    target: 'es2022',
    logLevel: 'warning',
  });

const bundledPackages = {
  name: 'bundled packages',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^[^.]/ }, ({ path }) =>
      BUNDLED.has(path) ? { path: `./${BUNDLED.get(path)}`, external: true } : undefined,
    ),
};

const buildPrograms = () =>
  build({
    ...forNode,
    entryPoints: {
      cli: 'src/cli/main.ts',
      index: 'src/index.ts',
      supervisor: 'src/jobs/supervisor.ts',
      'sandbox-outside': 'src/jobs/sandbox/outside.ts',
      'sandbox-inside': 'src/jobs/sandbox/inside.ts',
      watchdog: 'src/worker/watchdog.ts',
      'acp-client': 'src/agents/acp/client.ts',
      'claude-hook': 'src/agents/claude/hook.ts',
      'payload-converter': 'workflows/payload-converter.ts',
    },
    outdir: 'dist',
    packages: 'external',
    loader: { '.css': 'text' },
    plugins: [bundledPackages],
  });

/** Stack traces need the names of the sources, but not their text or where this machine keeps them. */
const withPortableSourceMap = (config) => ({
  ...config,
  devtool: 'inline-nosources-source-map',
  output: {
    ...config.output,
    devtoolModuleFilenameTemplate: ({ absoluteResourcePath }) => absoluteResourcePath.replace(process.cwd() + sep, ''),
  },
});

async function buildWorkflows() {
  const { code } = await bundleWorkflowCode({
    workflowsPath: resolve('workflows/index.ts'),
    // Evaluated once, not for each workflow. So no module may keep any state but the cache of a pure function.
    preloadModules: [resolve('workflows/index.ts')],
    workflowInterceptorModules: [resolve('workflows/interceptors.ts')],
    payloadConverterPath: resolve('workflows/payload-converter.ts'),
    logger: new DefaultLogger('WARN'),
    webpackConfigHook: withPortableSourceMap,
  });
  await writeFile('dist/workflows.js', code);
}

/** Orders builds of one version. It is the time of the source, so an old commit stays old however late it is built. */
function sourceTime() {
  const { status, stdout } = spawnSync('git', ['log', '-1', '--format=%ct', '--', 'src', 'workflows', 'activities']);
  return status === 0 ? Number(stdout) : 0;
}

function buildDeclarations() {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '--project', 'tsconfig.package.json'], { stdio: 'inherit' });
}

// npm also prepares the package for a plain install in its own folder, where nobody needs the declarations.
const installsHere = ['ci', 'install'].includes(process.env.npm_command) && process.env.INIT_CWD === process.cwd();
const packs = process.argv.includes('--package') && !installsHere;

if (packs) await rm('dist', { recursive: true, force: true });
for (const file of new Set(BUNDLED.values())) await buildPackages(file);
await buildBrowser();
await buildPrograms();
await buildWorkflows();
// Apart from the programs, so that a commit which changes none of them makes no new build.
await writeFile('dist/source-time.js', `module.exports = ${sourceTime()};\n`);
if (packs) buildDeclarations();
