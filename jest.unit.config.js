// The tests of pure code. They need no build, no server and no git, and `npm test` runs them too.
const usual = require('./jest.config');

module.exports = {
  ...usual,
  testMatch: [
    '<rootDir>/test/{graph,import,planner,policy,scan,text,views}/**/*.test.ts',
    // Pure rules that are tested beside their subject.
    '<rootDir>/test/{forges/rules,git/key,hosts/rules}.test.ts',
  ],
  testPathIgnorePatterns: [
    ...usual.testPathIgnorePatterns,
    // These run the built CLI. Name a new one `cli.test.ts` or `<subject>.cli.test.ts`, and it is left out too.
    '[/.]cli\\.test\\.ts$',
    '<rootDir>/test/(graph/plan|import/running|views/reading|views/watch)\\.test\\.ts$',
  ],
};
