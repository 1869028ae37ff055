import { prove, TIMEOUT } from './prove';

const manifest = {
  name: 'shop',
  version: '1.0.0',
  scripts: { prepare: 'node build.js', test: 'node test.js' },
  dependencies: { money: 'file:vendor/money' },
};
const total = (body: string) => `exports.total = (prices) => ${body};\n`;

test(
  'npm, with a build in prepare',
  () =>
    prove({
      programs: ['npm'],
      files: {
        '.gitignore': 'node_modules\ndist\n',
        'package.json': JSON.stringify(manifest),
        'build.js': "require('fs').cpSync('src', 'dist', { recursive: true });\n",
        'src/index.js': total('prices[0] + prices[1]'),
        'vendor/money/package.json': '{ "name": "money", "version": "1.0.0" }',
        'vendor/money/index.js': 'exports.format = (amount) => `$${amount}`;\n',
        'test.js': `const shown = require('money').format(require('./dist').total([2, 3]));
if (shown !== '$5') throw new Error('The total is ' + shown);
`,
      },
      developed: 'npm install',
      tasks: {
        // The build that setup made on the base would still pass.
        sum: {
          broken: { 'src/index.js': total('prices.reduce((a, b) => a * b)') },
          symptom: 'The total is $6',
          mended: { 'src/index.js': total('prices.reduce((a, b) => a + b)') },
        },
      },
      fresh: 'npm ci; npm test',
    }),
  TIMEOUT,
);
