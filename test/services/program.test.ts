// Temporal's download site is played by a server on loopback, and conda by a script.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { recordVersion } from '../../src/temporal/server/database';
import { installedProgram, temporalProgram } from '../../src/temporal/server/program';

const scratch = mkdtempSync(join(tmpdir(), 'execgraph-program-'));
const original = { ...process.env };
const script = (file, text) => writeFileSync(file, `#!/bin/sh\nPATH='${original.PATH}'\n${text}\n`, { mode: 0o755 });
let archive: Buffer, bin: string, requests: string[], answer;

const site = createServer((request, response) => {
  requests.push(request.url);
  answer(response, request.url);
});

beforeAll(async () => {
  script(join(scratch, 'temporal'), 'echo downloaded');
  archive = execFileSync('tar', ['-czf', '-', 'temporal'], { cwd: scratch });
  await once(site.listen(0, '127.0.0.1'), 'listening');
});

beforeEach(() => {
  bin = mkdtempSync(join(scratch, 'bin'));
  for (const tool of ['tar', 'gzip']) {
    symlinkSync(execFileSync('sh', ['-c', `command -v ${tool}`], { encoding: 'utf8' }).trim(), join(bin, tool));
  }
  Object.assign(process.env, {
    PATH: bin,
    XDG_CACHE_HOME: join(bin, 'cache'),
    EXECGRAPH_HOME: join(bin, 'state'),
    ...Object.fromEntries(Object.keys(process.env).flatMap((name) => (/proxy/i.test(name) ? [[name, '']] : []))),
    EXECGRAPH_DOWNLOAD_URL: `http://127.0.0.1:${site.address().port}`,
  });
  requests = [];
  answer = (response) => response.end(archive);
});

afterEach(() => void Object.assign(process.env, original));

afterAll(() => {
  site.close();
  rmSync(scratch, { recursive: true });
});

const output = (program) => execFileSync(program, { encoding: 'utf8' }).trim();

test('a program on PATH is taken as it is', async () => {
  script(join(bin, 'temporal'), 'echo mine');
  expect(await temporalProgram()).toBe(join(bin, 'temporal'));
  expect(requests).toEqual([]);
});

test('commands that race download it once, with progress, and clear away a killed install', async () => {
  mkdirSync(join(bin, 'cache/execgraph/temporal-1.7.0/draft-killed'), { recursive: true });
  const lines = [];
  const programs = await Promise.all([1, 2, 3].map(() => temporalProgram((line) => lines.push(line))));

  expect(programs).toEqual(Array(3).fill(installedProgram()));
  expect(output(programs[0])).toBe('downloaded');
  expect(requests).toEqual([
    expect.stringMatching(/^\/cli\/archive\/v1\.7\.0\?platform=\w+&arch=(amd|arm)64$/),
    '/cli/archive/v1.7.0/checksums.txt',
  ]);
  expect(lines).toContainEqual(expect.stringContaining('so it is not checked'));
  expect(lines).toContainEqual(expect.stringMatching(/^Getting Temporal's server/));
  expect(readdirSync(dirname(programs[0])).sort()).toEqual(['lock', 'temporal']);
});

test.each(['micromamba', 'mamba', 'conda'])('%s is asked for conda-forge alone', async (manager) => {
  script(
    join(bin, manager),
    `echo "$@" > '${bin}/asked'; mkdir -p "$5/bin"; printf '#!/bin/sh\\necho conda' > "$5/bin/temporal"; chmod +x "$5/bin/temporal"`,
  );
  expect(output(await temporalProgram())).toBe('conda');
  expect(readFileSync(join(bin, 'asked'), 'utf8')).toContain('--override-channels -c conda-forge temporalio-cli=');
  expect(requests).toEqual([]);
});

test.each([
  ['a refusal', (response) => response.writeHead(503).end(), /HTTP status 503/],
  ['a page in place of the archive', (response) => response.end('<html>'), /tar/],
  ['half an archive', (response) => response.end(archive.subarray(0, 60)), /tar/],
])('after a failed conda and %s, nothing is kept and the message says how to install it', async (_, bad, cause) => {
  script(join(bin, 'conda'), 'echo no such package >&2; exit 1');
  answer = bad;
  const error = await temporalProgram().catch((thrown) => thrown);
  expect(error).toMatchObject({ kind: 'failed', message: expect.stringMatching(/no such package.*on PATH/s) });
  expect(error.message).toMatch(cause);
  expect(installedProgram()).toBeUndefined();

  answer = (response) => response.end(archive);
  expect(output(await temporalProgram())).toBe('downloaded');
});

test('a download is checked against the sums that its release lists', async () => {
  const name = `temporal_cli_1.7.0_${process.platform}_${process.arch.replace('x64', 'amd64')}.tar.gz`;
  const listing = (bytes) => (response, url) =>
    response.end(url.endsWith('.txt') ? `${createHash('sha256').update(bytes).digest('hex')}  ${name}\n` : archive);
  answer = listing('another archive');
  await expect(temporalProgram()).rejects.toThrow('does not have the checksum');
  expect(installedProgram()).toBeUndefined();
  answer = listing(archive);
  expect(output(await temporalProgram())).toBe('downloaded');
});

test('a download goes through the proxy that the environment names', async () => {
  const asked = [];
  const proxy = createServer().on('connect', ({ url }, socket) => {
    asked.push(url);
    const upstream = connect(site.address().port, '127.0.0.1').on('error', () => {});
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(upstream).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  process.env.http_proxy = `http://127.0.0.1:${proxy.address().port}`;
  expect(output(await temporalProgram().finally(() => proxy.close()))).toBe('downloaded');
  expect(asked).toContain(`127.0.0.1:${site.address().port}`);
});

describe('for a database that exists', () => {
  const onPath = (server) =>
    script(join(bin, 'temporal'), `echo 'temporal version 1.9.0 (Server ${server}, UI 2.0.0)'`);

  test('the program on PATH is taken only if its server made it', async () => {
    await recordVersion({ cli: '1.5.0', server: '1.29.0' });
    onPath('1.29.0');
    expect(await temporalProgram()).toBe(join(bin, 'temporal'));
    onPath('1.33.0');
    expect([output(await temporalProgram()), requests[0]]).toEqual(['downloaded', expect.stringContaining('/v1.5.0?')]);
  });

  test("a version that can't be had gets the commands that go on without it", async () => {
    await recordVersion({ cli: '0.0.0-DEV', server: '1.29.0' });
    onPath('1.33.0');
    await expect(temporalProgram()).rejects.toThrow(/made by server 1\.29\.0[^]*execgraph run --from/);
  });
});
