module.exports = {
  testEnvironment: 'node',
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  // These are slow or need more than `npm ci` gives: see `npm run test:long`, `test:agents`, `test:ui` and `test:package`.
  testPathIgnorePatterns: ['/node_modules/', '<rootDir>/test/(agents|ui|package)/', '\\.long\\.test\\.ts$'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } }] },
  testTimeout: 120_000,
  maxWorkers: 2,
};
