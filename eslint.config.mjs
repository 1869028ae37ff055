import { builtinModules } from 'node:module';
import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';
import layers, { pureFiles } from './scripts/layers.mjs';

const io = {
  regex: `^(node:.*|${builtinModules.join('|')}|write-file-atomic)$`,
  message: 'This layer does no I/O.',
};
const forbid = (...patterns) => ({
  '@typescript-eslint/no-restricted-imports': ['error', { patterns }],
  'no-restricted-globals': ['error', 'process', 'console', 'fetch', 'setTimeout', 'setInterval', 'require'],
});

export default ts.config(
  { ignores: ['dist/', 'coverage/', '**/node_modules/'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }] },
  },
  {
    files: ['{src,workflows,activities}/**/*.{ts,tsx}'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { layers },
    rules: {
      'layers/direction': 'error',
      'layers/no-cycle': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    // Preact's types declare a browser's globals, such as `status` and `name`, so the compiler lets those pass.
    files: ['{src,workflows,activities}/**/*.{ts,tsx}'],
    ignores: ['src/browser/**'],
    languageOptions: { globals: { NodeJS: 'readonly' } },
    rules: { 'no-undef': 'error' },
  },
  {
    files: pureFiles,
    rules: forbid(io, { regex: '^@temporalio/', message: 'Pure code knows nothing of Temporal.' }),
  },
  {
    files: ['workflows/**/*.ts'],
    rules: forbid(
      io,
      { regex: '/activities(/|$)', allowTypeImports: true, message: 'Workflows import activity types only.' },
      { regex: '^@temporalio/(?!workflow$|common$)', message: 'Workflows use the workflow API only.' },
    ),
  },
  { files: ['**/*.js', '**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    files: ['test/**'],
    languageOptions: { globals: globals.jest },
    rules: { '@typescript-eslint/no-explicit-any': 'off' },
  },
);
