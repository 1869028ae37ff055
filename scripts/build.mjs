// Builds dist/: the programs, and the workflow bundle, which is too slow to make each time a worker starts.
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { build } from 'esbuild';

const programs = {
  cli: 'src/cli/main.ts',
  index: 'src/index.ts',
  supervisor: 'activities/jobs/supervisor.ts',
  'acp-client': 'activities/agents/acp/client.ts',
};

await build({
  entryPoints: Object.fromEntries(Object.entries(programs).filter(([, path]) => existsSync(path))),
  outdir: 'dist',
  bundle: true,
  packages: 'external',
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  logLevel: 'warning',
});

if (existsSync('workflows/index.ts')) {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: resolve('workflows/index.ts'),
    logger: new DefaultLogger('WARN'),
  });
  await writeFile('dist/workflows.js', code);
}
