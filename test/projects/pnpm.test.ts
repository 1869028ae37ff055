import { prove, TIMEOUT } from './prove';

const app = { name: 'app', scripts: { test: 'node test.js' }, dependencies: { prices: 'workspace:*' } };
const prices = {
  name: 'prices',
  version: '1.0.0',
  main: 'dist/index.js',
  scripts: { postinstall: 'node generate.js' },
};

const workspace = (developed: string) =>
  prove({
    programs: ['pnpm'],
    files: {
      '.gitignore': 'node_modules\ndist\n.env.local\n',
      'package.json': '{ "private": true }',
      'pnpm-workspace.yaml': "packages: ['apps/*', 'packages/*']\n",
      'prices.json': '{ "tea": 3 }\n',
      'packages/prices/package.json': JSON.stringify(prices),
      'packages/prices/generate.js': `const fs = require('fs');
fs.mkdirSync('dist', { recursive: true });
fs.writeFileSync('dist/index.js', 'module.exports = ' + fs.readFileSync('../../prices.json'));
`,
      'apps/web/package.json': JSON.stringify(app),
      'apps/web/.env.example': 'tea',
      'apps/web/.env.local': 'tea',
      'apps/web/test.js': `const item = require('fs').readFileSync('.env.local', 'utf8');
if (!require('prices')[item]) throw new Error('There is no price for ' + item);
`,
    },
    developed,
    tasks: {
      // A member generates its code from a file outside it. The code from the base would still pass.
      coffee: {
        broken: { 'prices.json': '{ "coffee": 4 }\n' },
        symptom: 'There is no price for tea',
        mended: { 'prices.json': '{ "coffee": 4, "tea": 3 }\n' },
      },
    },
    fresh: 'cp apps/web/.env.example apps/web/.env.local; pnpm install; cd apps/web; pnpm test',
  });

test('a pnpm workspace whose root has no scripts', () => workspace('pnpm install'), TIMEOUT);

test('the same with no lock file', () => workspace('pnpm install --no-lockfile'), TIMEOUT);
