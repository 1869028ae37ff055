import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';
import { hashSource } from '../../src/api/graph-file';
import { ISOLATED_GIT, makeRepo, Repo, tempDir } from '../support/repo';
import { fixture, FIXTURES } from './support';

const env = { ...process.env, ...ISOLATED_GIT, EXECGRAPH_HOME: tempDir() };
const execgraph = (cwd: string, ...args: string[]) =>
  spawnSync(process.execPath, [resolve('dist/cli.js'), ...args], { cwd, env, encoding: 'utf8' });

const project = (files = {}) =>
  makeRepo({
    'package.json': '{"scripts": {"test": "jest"}}',
    'package-lock.json': '{}',
    '.gitignore': '.env\n',
    '.env': 'A=1',
    ...files,
  });

describe('import', () => {
  test('prints a graph with proposals from the repository, and its notes apart', () => {
    const repo = project({ 'specs/tasks.md': fixture('kiro') });
    const { status, stdout, stderr } = execgraph(join(repo.root, 'specs'), 'import', 'tasks.md');
    expect(status).toBe(0);
    expect(parse(stdout)).toMatchObject({
      project: { source: 'specs/tasks.md', source_hash: hashSource(fixture('kiro')) },
      workspace: { setup: [{ run: 'npm ci' }], copy: ['.env'] },
      verification: { required_checks: ['npm test'] },
      nodes: { '2.2': { source: 'specs/tasks.md:11' } },
    });
    expect(stdout).toContain('# Proposed');
    expect(stderr).toMatch(/^tasks.md:13: 2.3 is optional[^]*Read as Kiro: 5 nodes \(2 done, 0 cut\)/);
  });

  test('the command that plan suggests gives a graph that plan accepts, and replaces no file unless forced', () => {
    const repo = project({ 'plan.md': fixture('superpowers') });
    const command = /execgraph (import .*)/.exec(execgraph(repo.root, 'plan', 'plan.md').stderr)![1].split(' ');
    expect(execgraph(repo.root, ...command)).toMatchObject({ status: 0, stdout: '' });
    expect(execgraph(repo.root, 'plan').status).toBe(0);

    repo.write({ 'execution-graph.yaml': 'mine' });
    expect(execgraph(repo.root, ...command)).toMatchObject({ status: 2, stderr: expect.stringContaining('--force') });
    expect(repo.read('execution-graph.yaml')).toBe('mine');
    expect(execgraph(repo.root, ...command, '--force').status).toBe(0);
    expect(repo.read('execution-graph.yaml')).toContain('nodes:');
  });

  test('works outside a repository, and gives one document with --json', () => {
    const { root } = new Repo(tempDir()).write({ 'issues.jsonl': fixture('beads') });
    const flags = ['--only', 'bike-1,bike-3', '--check', 'make a', '--check', 'make b', '--json'];
    const result = JSON.parse(execgraph(root, 'import', 'issues.jsonl', ...flags).stdout);
    expect(result).toMatchObject({ format: 'beads', file: null, nodes: 2, done: 1, edges: 1 });
    expect(parse(result.graph).verification.required_checks).toEqual(['make a', 'make b']);
  });

  test('--format offers every format', () => {
    const { stdout } = execgraph(tempDir(), 'import', '--help');
    for (const name of Object.keys(FIXTURES)) expect(stdout).toContain(`"${name}"`);
  });

  test.each([
    [['prose.md'], /^prose.md: This is not a plan in a known format. `execgraph draft <file>`.*\nExpected/],
    [['missing.md'], /^Cannot read missing.md: there is no such file/],
    [['utf16.md'], /Save it as UTF-8/],
    [['list.md', '-o', './list.md', '--force'], /is the plan itself/],
  ])('%j exits 2', (args, message) => {
    const files = { 'prose.md': 'Some prose.', 'list.md': '- A', 'utf16.md': Buffer.from('\ufeff- A', 'utf16le') };
    const { root } = new Repo(tempDir()).write(files);
    expect(execgraph(root, 'import', ...args)).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  });
});

describe('init', () => {
  test('writes a starter that plan accepts, and that points editors to the schema', () => {
    const repo = project();
    expect(execgraph(repo.root, 'init').status).toBe(0);
    const text = repo.read('execution-graph.yaml');
    expect(parse(text)).toMatchObject({
      workspace: { copy: ['.env'] },
      verification: { required_checks: ['npm test'] },
    });
    expect(existsSync(fileURLToPath(/^# yaml-language-server: \$schema=(.*)/.exec(text)![1]))).toBe(true);
    expect(execgraph(repo.root, 'plan').status).toBe(0);
    expect(execgraph(repo.root, 'init').status).toBe(2);
  });

  test('plan warns of each placeholder that is left in the starter', () => {
    const repo = project();
    execgraph(repo.root, 'init');
    expect(execgraph(repo.root, 'plan').stderr.match(/\w+ of "\w+"(?= is still the placeholder)/g)).toEqual([
      'goal_condition of "first"',
      'acceptance of "first"',
      'goal_condition of "second"',
    ]);
    repo.write({ 'execution-graph.yaml': repo.read('execution-graph.yaml').replace(/Replace this with/g, 'Say') });
    expect(execgraph(repo.root, 'plan').stderr).toBe('');
  });

  test('finds members and their ignored .env files at any depth, but none among dependencies', () => {
    const repo = project({
      '.gitignore': '.env*\nnode_modules\n/secrets\n',
      'package.json': '{"workspaces": ["apps/*/*"]}',
      'apps/shop/web/package.json': '{"scripts": {"test": "jest", "prepare": "tsc"}}',
      'apps/shop/web/.env.local': '',
      'apps/shop/web/config/.env': '',
      'apps/shop/web/.env.production': '',
      'apps/shop/web/node_modules/x/.env': '',
      'secrets/.env': '',
    });
    const copy = ['.env', 'apps/shop/web/.env.local', 'apps/shop/web/config/.env', 'secrets/.env'];
    expect(JSON.parse(execgraph(repo.root, 'init', '--json').stdout)).toMatchObject({
      copy,
      setup: [{ run: 'npm ci', inputs: ['**', ...copy] }],
      checks: ['npm run test --workspaces --if-present'],
    });
    expect(execgraph(repo.root, 'plan').status).toBe(0);
  });

  test('reads requirements that PowerShell saved as UTF-16', () => {
    const repo = makeRepo({ 'requirements.txt': Buffer.from('\ufeff-c pins.txt\r\n', 'utf16le') });
    expect(JSON.parse(execgraph(repo.root, 'init', '--json').stdout).setup[0].inputs).toContain('pins.txt');
  });

  test('says what to add when it finds no check', () => {
    expect(execgraph(makeRepo().root, 'init')).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('verification.required_checks'),
    });
  });
});
