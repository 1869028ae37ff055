module.exports = {
  testEnvironment: 'node',
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  // These are slow or need more than `npm ci` gives. Each has its own `test:*` script in package.json.
  testPathIgnorePatterns: [
    '/node_modules/',
    '<rootDir>/test/(agents|ui|package|projects|sandbox|upgrade)/',
    '<rootDir>/test/forges/(?!rules\\.test\\.ts$)',
    '\\.long\\.test\\.ts$',
  ],
  // Secretlint's rules and Preact are ES modules.
  transformIgnorePatterns: ['/node_modules/(?!@secretlint/|preact/)'],
  transform: {
    '\\.ts$|/@secretlint/.*\\.js$|/preact/.*\\.mjs$': [
      '@swc/jest',
      { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } },
    ],
    '\\.tsx$': [
      '@swc/jest',
      {
        jsc: {
          parser: { syntax: 'typescript', tsx: true },
          transform: { react: { runtime: 'automatic', importSource: 'preact' } },
          target: 'es2022',
        },
      },
    ],
    '\\.css$': '<rootDir>/test/support/as-text.cjs',
  },
  testTimeout: 240_000,
  maxWorkers: 2,
};
