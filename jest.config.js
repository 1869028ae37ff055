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
  // Secretlint's rules are an ES module.
  transformIgnorePatterns: ['/node_modules/(?!@secretlint/)'],
  transform: {
    '\\.ts$|/@secretlint/.*\\.js$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } }],
  },
  testTimeout: 240_000,
  maxWorkers: 2,
};
