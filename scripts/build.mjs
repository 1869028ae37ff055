// Builds dist/: the programs, and the workflow bundle, which is too slow to make each time a worker starts.
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { build } from 'esbuild';

const programs = {
  cli: 'src/cli/main.ts',
  index: 'src/index.ts',
  supervisor: 'activities/jobs/supervisor.ts',
  'acp-client': 'activities/agents/acp/client.ts',
};

const forNode = { bundle: true, platform: 'node', target: 'node20', format: 'cjs', logLevel: 'warning' };

// Zod's hundred files take longer to load than Node takes to start, so the programs get it as one.
const banner = { js: `/*! Zod\n\n${await readFile('node_modules/zod/LICENSE', 'utf8')}*/` };
await build({ ...forNode, entryPoints: ['zod'], outfile: 'dist/zod.js', minify: true, banner });
const zodAsOneFile = {
  name: 'zod',
  setup: (bundler) => bundler.onResolve({ filter: /^zod$/ }, () => ({ path: './zod.js', external: true })),
};

await build({
  ...forNode,
  entryPoints: Object.fromEntries(Object.entries(programs).filter(([, path]) => existsSync(path))),
  outdir: 'dist',
  packages: 'external',
  plugins: [zodAsOneFile],
});

if (existsSync('workflows/index.ts')) {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: resolve('workflows/index.ts'),
    // Evaluated once, not for each workflow. So no module may keep any state but the cache of a pure function.
    preloadModules: [resolve('workflows/index.ts')],
    logger: new DefaultLogger('WARN'),
  });
  await writeFile('dist/workflows.js', code);
}
