import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { hasSearchAttributes } from '../../src/temporal/connect';
import { workflowPage } from '../../src/temporal/connection';
import { hostQueue } from '../../src/temporal/queues';
import { choosePorts } from '../../src/temporal/server/ports';
import { workerIsUp } from '../../src/worker/record';
import { startTemporal } from '../support/temporal';
import { alive, cli, execute, folder, inRepository, json } from './harness';

let temporal, server, door;
/** Which SDK showed which key at the door. */
const callers = new Set<string>();

/** TLS and an API key in front of the server, as a hosted Temporal has them. */
async function openDoor(dir: string) {
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost'];
  const files = ['-keyout', 'key.pem', '-out', 'cert.pem', '-addext', 'basicConstraints=critical,CA:FALSE'];
  const config = join(dir, 'openssl.cnf');
  writeFileSync(config, '[req]\ndistinguished_name=dn\n[dn]\n');
  execFileSync('openssl', ['req', '-x509', '-config', config, '-newkey', 'rsa:2048', '-nodes', ...subject, ...files], {
    cwd: dir,
    stdio: 'ignore',
  });
  const upstream = connect(`http://${temporal.address}`).on('error', () => {});
  const proxy = createSecureServer({ key: readFileSync(`${dir}/key.pem`), cert: readFileSync(`${dir}/cert.pem`) });
  proxy.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    callers.add(`${/grpc-node/.test(headers['user-agent']) ? 'client' : 'worker'} ${headers.authorization}`);
    if (headers.authorization !== 'Bearer right') {
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': '16', 'grpc-message': 'bad key' };
      return stream.respond(refusal, { endStream: true });
    }
    const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.destroy());
    stream.on('close', () => call.destroy()).pipe(call);
    call.on('response', (head) => {
      if (stream.destroyed) return;
      if (head['grpc-status']) return stream.respond(head, { endStream: true });
      const trailers = once(call, 'trailers');
      stream.respond(head, { waitForTrailers: true });
      call.pipe(stream).on('wantTrailers', async () => stream.sendTrailers((await trailers)[0]));
      trailers.catch(() => {});
    });
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return { dir, address: `127.0.0.1:${proxy.address().port}`, close: () => (proxy.close(), upstream.destroy()) };
}

beforeAll(async () => {
  temporal = await startTemporal({ namespace: 'team', searchAttributes: false });
  server = { address: temporal.address, namespace: 'team', pid: null, ui: null };
  door = await openDoor(folder());
});

afterAll(async () => {
  door.close();
  await temporal.teardown();
});

const behindDoor = (key: string) => ({
  TEMPORAL_ADDRESS: door.address,
  TEMPORAL_NAMESPACE: 'team',
  TEMPORAL_API_KEY: key,
  TEMPORAL_TLS_SERVER_CA_CERT_PATH: join(door.dir, 'cert.pem'),
  TEMPORAL_TLS_SERVER_NAME: 'localhost',
});

test('a profile names the server; other settings replace the worker, and their TLS and key reach it', async () => {
  const profile = join(folder(), 'temporal.toml');
  writeFileSync(profile, `[profile.work]\naddress = "${server.address}"\nnamespace = "team"\n`);
  const env = { TEMPORAL_CONFIG_FILE: profile, TEMPORAL_PROFILE: 'work', EXECGRAPH_UI_URL: 'http://ui.test/' };
  const shell = await inRepository(undefined, env);
  const plain = await json(shell, 'up');
  expect(plain.server).toEqual({ ...server, ui: 'http://ui.test' });
  expect(existsSync(join(shell.home, 'server'))).toBe(false);

  const { workers } = await json({ ...shell, env: behindDoor('right') }, 'up');
  expect(alive(plain.workers[0].pid)).toBe(false);
  expect((await execute(server, hostQueue(shell.repo), 'look', 'any')).pid).toBe(workers[0].pid);
  expect([...callers].sort()).toEqual(['client Bearer right', 'worker Bearer right']);
  expect(await json(shell, 'down')).toEqual({ stopped: { server: null, workers } });
});

test.each([
  ['no server', async () => ({ TEMPORAL_ADDRESS: `127.0.0.1:${(await choosePorts({})).grpc}` }), 1, /^Cannot reach/],
  ['no namespace', () => ({ TEMPORAL_ADDRESS: server.address, TEMPORAL_NAMESPACE: 'x' }), 1, /no namespace "x"/],
  ['a wrong key', () => behindDoor('wrong'), 1, /refuses access.*TEMPORAL_API_KEY/],
  ['no certificate', () => ({ ...behindDoor('right'), TEMPORAL_TLS_SERVER_CA_CERT_PATH: 'no.pem' }), 2, /no\.pem/],
])('%s gives one clear message, and nothing is left running', async (_, env, code, message) => {
  const shell = await inRepository(undefined, await env());
  const result = await cli(shell, 'up');
  expect(result).toEqual({ code, stdout: '', stderr: expect.stringMatching(message) });
  expect(result.stderr).not.toMatch(/^\s+at /m);
  expect(workerIsUp(shell.repo)).toBe(false);
  expect(existsSync(join(shell.home, 'server'))).toBe(false);
});

test('a server without our search attributes is known as such', async () => {
  expect(await hasSearchAttributes(temporal.client, server)).toBe(false);
});

test("a workflow's page needs a UI, and keeps its id as text", () => {
  expect(workflowPage(server, 'a')).toBeNull();
  expect(workflowPage({ ...server, ui: 'http://ui.test' }, 'a/b c')).toBe(
    'http://ui.test/namespaces/team/workflows/a%2Fb%20c',
  );
});
