import { builtinModules } from 'node:module';
import js from '@eslint/js';
import globals from 'globals';
import ts from 'typescript-eslint';

const io = {
  regex: `^(node:.*|${builtinModules.join('|')}|write-file-atomic)$`,
  message: 'This layer does no I/O.',
};
const outerLayers = { regex: '/(cli|services|api|views)/', message: 'This layer may import pure code only.' };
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
    files: ['{src,workflows,activities}/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: ['src/{graph,policy,import,text}/**/*.ts'],
    rules: forbid(io, outerLayers, {
      regex: '^@temporalio/|/(activities|workflows)/',
      message: 'Pure code knows nothing of Temporal, workflows or activities.',
    }),
  },
  {
    files: ['workflows/**/*.ts'],
    rules: forbid(
      io,
      outerLayers,
      { regex: '/activities(/|$)', allowTypeImports: true, message: 'Workflows import activity types only.' },
      { regex: '^@temporalio/(?!workflow$|common$)', message: 'Workflows use the workflow API only.' },
    ),
  },
  {
    files: ['activities/**/*.ts'],
    rules: {
      '@typescript-eslint/no-restricted-imports': [
        'error',
        { patterns: [{ regex: '/(cli|api)/', message: 'Activities know nothing of the command line.' }] },
      ],
    },
  },
  { files: ['**/*.js', '**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    files: ['test/**'],
    languageOptions: { globals: globals.jest },
    rules: { '@typescript-eslint/no-explicit-any': 'off' },
  },
);
