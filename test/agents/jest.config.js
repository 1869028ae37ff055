const usual = require('../../jest.config');

module.exports = {
  ...usual,
  rootDir: '../..',
  roots: ['<rootDir>/test/agents'],
  testPathIgnorePatterns: ['/node_modules/'],
  modulePathIgnorePatterns: ['<rootDir>/test/agents/programs/'],
};
