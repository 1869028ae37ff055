// Builds dist/: the programs, and the workflow bundle, which is too slow to make each time a worker starts.
// With --package it starts from an empty folder, and adds the API's declarations.
import { execFileSync } from 'node:child_process';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { resolve, sep } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';

const forNode = { bundle: true, platform: 'node', target: 'node20', format: 'cjs', logLevel: 'warning' };

/** Zod's hundred files take longer to load than Node takes to start, so the programs get it as one. */
async function buildZod() {
  const banner = { js: `/*! Zod\n\n${await readFile('node_modules/zod/LICENSE', 'utf8')}*/` };
  await build({ ...forNode, entryPoints: ['zod'], outfile: 'dist/zod.js', minify: true, banner });
}

const zodAsOneFile = {
  name: 'zod',
  setup: (bundler) => bundler.onResolve({ filter: /^zod$/ }, () => ({ path: './zod.js', external: true })),
};

const buildPrograms = () =>
  build({
    ...forNode,
    entryPoints: {
      cli: 'src/cli/main.ts',
      index: 'src/index.ts',
      supervisor: 'src/jobs/supervisor.ts',
      'acp-client': 'src/agents/acp/client.ts',
      'payload-converter': 'workflows/payload-converter.ts',
    },
    outdir: 'dist',
    packages: 'external',
    plugins: [zodAsOneFile],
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
    payloadConverterPath: resolve('workflows/payload-converter.ts'),
    logger: new DefaultLogger('WARN'),
    webpackConfigHook: withPortableSourceMap,
  });
  await writeFile('dist/workflows.js', code);
}

function buildDeclarations() {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '--project', 'tsconfig.package.json'], { stdio: 'inherit' });
}

// npm also prepares the package for a plain install in its own folder, where nobody needs the declarations.
const installsHere = ['ci', 'install'].includes(process.env.npm_command) && process.env.INIT_CWD === process.cwd();
const packs = process.argv.includes('--package') && !installsHere;

if (packs) await rm('dist', { recursive: true, force: true });
await buildZod();
await buildPrograms();
await buildWorkflows();
if (packs) buildDeclarations();
