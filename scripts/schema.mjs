// Writes the JSON Schema that editors use, from the zod schema.
import { writeFile } from 'node:fs/promises';
import { build } from 'esbuild';

const { outputFiles } = await build({
  entryPoints: ['src/graph/json-schema.ts'],
  bundle: true,
  format: 'esm',
  write: false,
});
const { jsonSchemaText } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
await writeFile('schema/execution-graph.schema.json', jsonSchemaText());
