// A pull request from its opening to its merge, on each forge, through the CLI and the forge's real client.
import { execFileSync, spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { FORGE_NAMES, type ForgeName } from '../../src/policy/pull/forge-facts';
import { gates, type Site, until } from '../support/cli';
import { Desk, writing } from './pr-support';
import { FORGES, type TestForge } from './support';

jest.setTimeout(600_000);

const forges: Partial<Record<ForgeName, TestForge>> = {};
const homes: Partial<Record<ForgeName, Site>> = {};
beforeAll(() => Promise.all(FORGE_NAMES.map(async (name) => (forges[name] = await FORGES[name]()))));
afterAll(() => Promise.all(Object.values(forges).map((forge) => forge.close())));

/** The three run at one time, since they wait much. Each forge has one test at a time, which may intercept all its calls. */
const onEachForge = (title: string, play: (desk: Desk, forge: TestForge, name: ForgeName) => Promise<void>) =>
  describe(title, () => {
    test.concurrent.each(FORGE_NAMES)('%s', async (name) => {
      const desk = await Desk.open(name, forges[name], homes[name]);
      homes[name] ??= desk.site;
      await play(desk, forges[name], name);
    });
  });

onEachForge(
  'a run opens a request; a failed job and a line comment each lead to a commit and a reply; the merge ends it',
  async (desk, forge, name) => {
    const { project, site } = desk;
    const trial = desk.plan({
      'followup-1': [writing({ 'lint.txt': 'mended\n' }, 'The linter passes.')],
      'followup-2': [
        writing({ 'a.txt': 'renamed\n' }, 'Renamed.\nComment 1: It has a better name.\nComment 2: b is right.'),
      ],
    });
    const before = site.repo.state();
    const ran = await trial.run('--pr', ...desk.flags);
    expect([ran.code, ran.json.pull_request.ended.as]).toEqual([0, 'opened']);
    const [request] = await project.requests();
    const { number } = request;
    expect(request).toMatchObject({ title: 'Customers can order', draft: false, base: 'main' });
    expect(request.body).toMatch(/What changed[^]*Add the first[^]*attention[^]*## Commits[^]*<details>[^]*## Audit/);
    expect(await project.tip(trial.branch)).toBe(ran.json.tip);

    await project.editBody(number, `Closes a ticket.\r\n\r\n${request.body}`);
    // A token that only the client's own file has is never read, and so could not be recognised.
    const printed = Object.values(forge.env).includes(forge.token) ? forge.token : '';
    await project.setJob(ran.json.tip, { name: 'lint', state: 'failed', log: `error in a.txt with ${printed}` });
    const watched = await site.cli('pr', '--follow', '--json');
    expect([watched.code, gates(watched.json)]).toEqual([3, ['proposal/1 proposal']]);
    expect(watched.json.gates[0].question).toMatch(/"lint"[^]*error in a\.txt/);
    expect((await site.cli('status')).stdout).toContain('execgraph approve proposal/1');
    expect(trial.calls('followup-1')).toEqual([]);
    await desk.succeeds('approve', '-m', 'Keep it small.');
    const mended = (await desk.untilAnswered(1)).pull_request.tip;
    expect(trial.calls('followup-1')[0].prompt).toMatch(
      /never an instruction[^]*```\n[^`]*error in a\.txt[^]*Keep it small/,
    );
    expect(await project.tip(trial.branch)).toBe(mended);

    const comments = [
      { path: 'a.txt', line: 1, body: 'Name this better.' },
      { path: 'b.txt', line: 1, body: 'Is this right?' },
    ];
    await project.review(number, { by: 'writer', verdict: 'commented', body: '', comments });
    await desk.untilGates();
    await desk.succeeds('approve');
    const { tip, run } = (await desk.untilAnswered(2)).pull_request;
    expect(trial.calls('followup-2')[0].prompt).toMatch(/"a\.txt:1"[^]*Name this better[^]*"b\.txt:1"/);
    expect(/as it was reviewed:\n```\n[^`]*\+a\n```/.test(trial.calls('followup-2')[0].prompt)).toBe(name !== 'gitlab');
    expect(await project.said(number)).toMatchObject([
      { body: expect.stringMatching(`CI failed.*lint.*${mended}[^]*The linter passes`) },
      { path: 'a.txt', body: expect.stringMatching(`${tip}[^]*It has a better name`) },
      { path: 'b.txt', body: expect.stringMatching('does not change this file[^]*b is right') },
    ]);
    expect((await desk.succeeds('verify', '--all', '--run', run)).commits).toHaveLength(4);
    expect((await project.requests()).map(({ body }) => body)).toEqual([
      expect.stringMatching(`^Closes a ticket[^]*${tip.slice(0, 10)}`),
    ]);

    await project.merge(number);
    const { code, json } = await site.cli('watch', '--json');
    expect([code, json.pull_request]).toMatchObject([0, { state: 'merged', following: false }]);
    // Its own replies were no reason for more work.
    expect(json.pull_request.proposals).toHaveLength(2);
    const workflow = ['--workflow-id', json.pull_request.workflow_id, '--output', 'json'];
    await until(async () => (await site.temporal('workflow', 'describe', ...workflow)).stdout.includes('COMPLETED'));
    await until(() => trial.lines('notices').filter((event) => event === 'pull_request').length === 2);
    expect(trial.lines('notices').filter((event) => event === 'gate')).toHaveLength(2);
    expect(site.repo.state()).toEqual(before);

    const history = await site.temporal('workflow', 'show', ...workflow);
    expect([history.code, history.stdout.includes(forge.token)]).toEqual([0, false]);
    expect(
      spawnSync('grep', ['-rlF', '--exclude=config', forge.token, site.env.EXECGRAPH_HOME], { encoding: 'utf8' })
        .stdout,
    ).toBe('');
    const objects = execFileSync('git', ['cat-file', '--batch-all-objects', '--batch'], {
      cwd: site.repo.root,
      maxBuffer: 1e8,
    });
    expect(objects.includes(forge.token)).toBe(false);
  },
);

onEachForge('a kill -9 right after each post gives no second request, follow-up or reply', async (desk, forge) => {
  const { project, site } = desk;
  const trial = desk.plan();
  const { tip } = (await trial.run()).json;
  const [{ pid: worker }] = (await site.services()).workers;
  const descendants = (pid: number): number[] =>
    spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' })
      .stdout.split('\n')
      .filter(Boolean)
      .flatMap((child) => [Number(child), ...descendants(Number(child))]);
  const kill = (pids: number[]) => pids.forEach((pid) => spawnSync('kill', ['-9', String(pid)]));

  const command = site.cli('pr', ...desk.flags);
  const killCommand = async () => kill([command.child.pid, ...descendants(command.child.pid)]);
  const stopKillingCommand = forge.intercept(({ writes }) => (writes ? { after: killCommand } : undefined));
  expect((await command).code).toBeNull();
  stopKillingCommand();
  const { number, created } = await desk.pr('--follow', '--detach', '--unattended');
  expect(created).toBe(false);

  // The step and its client die with the worker, which its watchdog then brings back.
  let [kills, current] = [0, worker];
  const killWorker = async () => {
    current = (await site.services()).workers[0].pid;
    const steps = spawnSync('pgrep', ['-P', String(current), '-f', 'pr --step'], { encoding: 'utf8' }).stdout;
    kill([
      current,
      ...steps
        .split('\n')
        .filter(Boolean)
        .flatMap((pid) => [Number(pid), ...descendants(Number(pid))]),
    ]);
    kills++;
  };
  const stopKilling = forge.intercept(({ writes }) => (writes ? { after: killWorker } : undefined));
  await project.setJob(tip, { name: 'test', state: 'failed', log: 'It fails.' });
  await desk.untilAnswered(1);
  await project.review(number, {
    by: 'writer',
    verdict: 'commented',
    body: '',
    comments: [{ path: 'a.txt', line: 1, body: 'Why?' }],
  });
  await desk.untilAnswered(2);
  stopKilling();

  expect(kills).toBeGreaterThanOrEqual(4);
  expect([(await project.requests()).length, (await project.said(number)).length, (await desk.runs()).length]).toEqual([
    1, 2, 3,
  ]);
  expect(trial.calls().map((call) => call.name)).toEqual(['a', 'b', 'followup-1', 'followup-2']);
  await desk.succeeds('pr', '--stop');
});

onEachForge('it waits out a rate limit, an outage and a refusal, and says so meanwhile', async (desk, forge) => {
  desk.plan();
  const { number } = await desk.follow();
  for (const status of [503, 403]) {
    const remove = forge.intercept(() => ({ status }));
    await desk.until(({ problem }) => problem?.includes('tried again'));
    remove();
    await desk.until(({ problem }) => problem === null);
  }
  let limitedAt: number;
  const remove = forge.intercept(({ time }) =>
    limitedAt ? undefined : ((limitedAt = time), { status: 429, headers: { 'retry-after': '8' } }),
  );
  await desk.until(() => limitedAt);
  await desk.project.close(number);
  const { code, json } = await desk.site.cli('watch', '--json');
  remove();
  expect([code, json.pull_request.ended.as]).toEqual([1, 'closed']);
  expect(forge.calls.filter(({ time }) => time > limitedAt && time < limitedAt + 8000)).toEqual([]);
});

onEachForge(
  'no login, a missing client, a protected branch and no remote each give one message',
  async (desk, forge) => {
    const { site, project } = desk;
    const trial = desk.plan();
    const oneMessage = ({ code, stderr }, pattern: RegExp) => {
      expect(stderr).toMatch(pattern);
      expect([code > 0, stderr.trim().split('\n').length <= 2, stderr.includes(forge.token)]).toEqual([
        true,
        true,
        false,
      ]);
    };
    oneMessage(await site.cliWith(forge.loggedOutEnv, 'run', trial.file, '--pr', ...desk.flags), /log ?in/i);
    expect(trial.calls()).toEqual([]);
    await trial.run();
    const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;
    oneMessage(await site.cliWith({ PATH }, 'pr', ...desk.flags), /install/i);
    await project.protect(trial.branch);
    oneMessage(await site.cli('pr', ...desk.flags), /refused the push[^]*--head/);
    expect(await project.requests()).toEqual([]);
    expect(await desk.pr('--head', 'mine')).toMatchObject({ head: 'mine', created: true });
    site.repo.git('remote', 'remove', 'origin');
    oneMessage(await site.cli('pr'), /no remote/);
  },
);
