module.exports = {
  testEnvironment: 'node',
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  // The real agents are installed and run apart: see `npm run test:agents`.
  testPathIgnorePatterns: ['/node_modules/', '<rootDir>/test/agents/'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } }] },
  testTimeout: 120_000,
  maxWorkers: 2,
};
