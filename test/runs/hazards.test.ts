import { checks, gates, Site, type Trial } from '../support/cli';
import { awsSecret, awsSetting, githubToken, keyLines, privateKey } from '../support/credentials';

let site: Site;
beforeAll(async () => void (site = await Site.open()));

const token = githubToken();

/** The payloads of all the run's workflows, decoded. */
async function histories(trial: Trial): Promise<string> {
  const { workflow_id: root } = await trial.status();
  const show = async (id: string): Promise<string> => {
    const { stdout } = await site.temporal('workflow', 'show', '-w', id, '-o', 'json');
    const payloads = [...stdout.matchAll(/"data":\s*"([^"]+)"/g)].map(([, data]) => Buffer.from(data, 'base64'));
    const children = JSON.parse(stdout).events.flatMap(
      (event) => event.startChildWorkflowExecutionInitiatedEventAttributes?.workflowId ?? [],
    );
    return [stdout, ...payloads, ...(await Promise.all(children.map(show)))].join('\n');
  };
  return show(root);
}

test('one round takes out each kind, and none of it is in the history of the branch', async () => {
  const mess = {
    write: { 'a.txt': '<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n', 'config.js': `t = '${token}'\n` },
    sh: 'head -c 51000000 /dev/zero >model.bin; mkdir -p env/lib; touch env/pyvenv.cfg; cd env/lib; touch $(seq 300)',
  };
  const tidy = { write: { 'a.txt': 'a\n', 'config.js': null }, sh: 'rm -r model.bin env' };
  const trial = site.plan(
    { execution_policy: { scope: 'gate' }, nodes: { a: { files: ['a.txt', 'config.js', 'model.bin'] } } },
    { a: [{ ...mess, sh: `${mess.sh}; git add -A; git commit -qm mess` }, tidy] },
  );
  expect((await trial.run()).code).toBe(0);
  const [, { prompt }, ...more] = trial.calls('a');
  for (const hazard of ['markers in a.txt:1', '(GitHub Token) in config.js:1', 'model.bin (51 MB', 'env/ (301 files'])
    expect(prompt).toContain(hazard);
  expect([more, /env\/lib|not among your files/.test(prompt)]).toEqual([[], false]);
  expect(site.repo.git('log', '--format=', '--name-only', `main..${trial.branch}`)).toBe('a.txt');
  expect(await trial.report()).not.toContain('landed with');
});

test('autofix leaves markers alone, and the diff of what a check edited hides a credential', async () => {
  const trial = site.plan(
    {
      verification: { autofix: ["sed -i.old 's/^<<<<<<</< < </' a.txt; rm a.txt.old"] },
      nodes: { a: checks('grep -qx mended a.txt || echo edited >>a.txt') },
    },
    {
      a: [
        { write: { 'a.txt': `<<<<<<< HEAD\n${token}\n` } },
        { write: { 'a.txt': `${token}\n` } },
        { write: { 'a.txt': 'mended\n' } },
      ],
    },
  );
  expect((await trial.run()).code).toBe(0);
  const [, takeOut, fix] = trial.calls('a').map(({ prompt }) => prompt);
  expect(takeOut).toContain('conflict markers in a.txt:1');
  expect([/\[\$CREDENTIAL\]\s+\+edited/.test(fix), fix.includes(token)]).toEqual([true, false]);
});

test('a credential that is kept waits for a person, and its value is shown nowhere', async () => {
  const key = privateKey('rsa');
  const keeps = {
    write: { 'a.txt': `${token}\n${awsSetting}\n${key}` },
    sh: `cat a.txt; cut -s -d'"' -f2 a.txt >&2`,
    report: { status: 'DONE', summary: `I used ${token} and ${awsSecret}.`, concerns: [`Rotate ${awsSecret}.`] },
  };
  const trial = site.plan(
    {
      execution_policy: { scope: 'report', reviews: ['combined'] },
      nodes: { a: checks(`cat a.txt; cut -s -d'"' -f2 a.txt; test -e b.txt`), c: { depends_on: ['a'] } },
    },
    { a: [keeps, keeps, { write: { 'b.txt': 'b' } }, { write: { 'b.txt': 'The owner said why.' } }] },
  );
  const stopped = await trial.run('--yes', '--unattended');
  expect([stopped.code, gates(stopped.json), trial.landed()]).toEqual([3, ['a/1 scope'], []]);
  expect(stopped.json.gates[0].question).toContain(
    [
      '- a likely credential (GitHub Token) in a.txt:1',
      '- a likely credential (AWS Secret Access Key) in a.txt:2',
      '- a likely credential (private key) in a.txt:3',
    ].join('\n'),
  );
  const diff = await trial.cli('diff', 'a');
  expect([diff.stdout, diff.stderr]).toEqual([
    expect.stringContaining('+[$CREDENTIAL]\n'),
    expect.stringContaining('credentials are hidden'),
  ]);

  expect(gates((await trial.steer('reject', 'a', '-m', 'Say why.')).json)).toEqual(['a/2 scope']);
  expect(trial.calls('a').map(({ prompt }) => prompt.includes('rejected it: Say why.'))).toEqual([
    false,
    false,
    false,
    true,
  ]);
  expect((await trial.steer('approve', 'a')).code).toBe(0);
  expect(trial.read('a.txt')).toContain(token);
  expect(await trial.report()).toMatch(
    /## Needs a person\n\n- \*\*a\*\* was approved, and landed with a likely credential \(GitHub Token\) in `a.txt:1`/,
  );

  const shown: Record<string, string> = {
    gate: stopped.stdout + diff.stdout,
    prompts: JSON.stringify(trial.calls()),
    history: await histories(trial),
  };
  for (const command of ['status', 'report --json', 'report --html', 'diff --json', 'logs a', 'logs a --raw']) {
    const [name, ...args] = command.split(' ');
    const { stdout, stderr } = await trial.cli(name, ...args);
    shown[command] = stdout + stderr;
  }
  const places = (value: string) => Object.keys(shown).filter((place) => shown[place].includes(value));
  expect([token, awsSecret, ...keyLines(key)].flatMap(places)).toEqual([]);
  expect(places('CREDENTIAL')).toEqual(Object.keys(shown).filter((place) => place !== 'status'));
});
