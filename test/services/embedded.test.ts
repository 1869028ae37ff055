import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { hasSearchAttributes } from '../../src/temporal/connect';
import { waitFor } from '../../src/os/wait';
import { alive, cli, folder, inRepository, json, kill, start, withClient, withFirstStart } from './harness';

const recordIn = (home) => JSON.parse(readFileSync(join(home, 'server/server.json'), 'utf8'));
const describeDefault = (server) =>
  withClient(server, (client) => client.workflowService.describeNamespace({ namespace: 'default' }));

describe('a first start by three commands at once', () => {
  // Characters that mean something in a URL, which is how the server names its database.
  const home = join(folder(), 'my home?#%');
  let answers;
  beforeAll(async () => {
    answers = await Promise.all([1, 2, 3].map(() => json({ home }, 'up')));
  });

  test('gives all of them one server, on loopback, and no worker outside a repository', async () => {
    const [{ server }] = answers;
    expect(answers).toEqual(Array(3).fill({ server, workers: [] }));
    expect(server.address).toMatch(/^127\.0\.0\.1:\d+$/);
    expect((await fetch(server.ui)).status).toBe(200);
    expect(statSync(home).mode & 0o777).toBe(0o700);
    expect(existsSync(join(home, 'server/database/temporal.db'))).toBe(true);
  });

  test('registers the search attributes', async () => {
    const [{ server }] = answers;
    expect(await withClient(server, (client) => hasSearchAttributes(client, { ...server, pid: null }))).toBe(true);
  });

  test('after kill -9 the server keeps 90 days of retention and every acknowledged signal', async () => {
    const [{ server }] = answers;
    await withClient(server, async (client) => {
      const handle = await client.workflow.start('collect', { taskQueue: 'nobody', workflowId: 'signals' });
      for (let n = 0; n < 20; n++) await handle.signal('say', n);
    });
    await kill(server.pid);
    const again = (await json({ home }, 'up')).server;

    expect(again.pid).not.toBe(server.pid);
    expect(Number((await describeDefault(again)).config.workflowExecutionRetentionTtl.seconds)).toBe(90 * 86_400);
    const { events } = await withClient(again, (client) => client.workflow.getHandle('signals').fetchHistory());
    expect(events.filter((event) => event.workflowExecutionSignaledEventAttributes)).toHaveLength(20);
  });
});

test('a database left without tables by a kill in the first start is made again', async () => {
  const shell = withFirstStart(': > temporal.db; kill -9 $PPID $$');
  expect((await cli(shell, 'up')).code).toBeNull();
  expect(statSync(join(shell.home, 'server/database/temporal.db')).size).toBe(0);

  const { server } = await json(shell, 'up');
  expect((await describeDefault(server)).namespaceInfo.name).toBe('default');
});

test('a server whose starter was killed is adopted, not started a second time', async () => {
  const shell = withFirstStart('kill -9 $PPID');
  expect((await cli(shell, 'up')).code).toBeNull();
  const orphan = recordIn(shell.home);
  expect(orphan.state).toBe('starting');

  const { server } = await json(shell, 'up');
  // It may have lost its port to another test's server.
  expect(alive(orphan.process.pid)).toBe(server.pid === orphan.process.pid);
  expect(Number((await describeDefault(server)).config.workflowExecutionRetentionTtl.seconds)).toBe(90 * 86_400);
});

test('a server that loses a port between choosing and binding it starts again on others', async () => {
  const gate = join(folder(), 'gate');
  const shell = withFirstStart(`: > '${gate}'; until [ -s '${gate}' ]; do sleep 0.05; done`);
  const up = start(shell, 'up', '--json');
  await waitFor(() => existsSync(gate));
  const first = recordIn(shell.home);
  // It answers as another home's server would.
  const rival = createServer((_, response) => response.writeHead(404).end()).listen(first.ports.http, '127.0.0.1');
  await once(rival, 'listening');
  writeFileSync(gate, 'open');

  const { stdout } = await up.ended.finally(() => rival.close());
  const { server } = JSON.parse(stdout);
  expect(server.pid).not.toBe(first.process.pid);
  expect((await describeDefault(server)).namespaceInfo.name).toBe('default');
});

test('a server that cannot start gives its own words, and leaves no worker', async () => {
  const { home, env } = withFirstStart('');
  writeFileSync(join(env.PATH.split(':')[0], 'temporal'), '#!/bin/sh\necho out of cheese >&2; exit 1\n');
  const shell = await inRepository(home, env);

  const { code, stderr } = await cli(shell, 'up');
  expect(code).toBe(1);
  expect(stderr).toMatch(/exits as it starts:\nout of cheese\nIts log is .*server\.log\n$/);
  expect(await json(shell, 'down')).toEqual({ stopped: { server: null, workers: [] } });
});
