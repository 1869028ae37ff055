module.exports = {
  testEnvironment: 'node',
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  // These need more than `npm ci` gives, and run apart: `npm run test:agents`, `test:ui` and `test:package`.
  testPathIgnorePatterns: ['/node_modules/', '<rootDir>/test/(agents|ui|package)/'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } }] },
  testTimeout: 120_000,
  maxWorkers: 2,
};
