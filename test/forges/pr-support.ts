// A repository whose origin is on a test forge, and the commands that tests of `pr` share.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checks, type Script, Site, type Step, type Trial, until } from '../support/cli';
import { makeRepo, Repo, tempDir } from '../support/repo';
import type { Call, TestForge, TestProject } from './support';

export const writing = (write: Step['write'], summary = 'It is written.', usd = 1): Step => ({
  write,
  report: { status: 'DONE', summary, usage: { usd } },
});

export class Desk {
  trial: Trial;

  constructor(
    readonly site: Site,
    readonly project: TestProject,
    readonly flags: string[],
  ) {}

  /** With `beside`, it shares that site's Temporal server. */
  static async open(name: string, forge: TestForge, beside?: Site): Promise<Desk> {
    const repo = makeRepo({ 'README.md': 'A project.\n', 'shared.txt': 'old\n' });
    const project = await forge.newProject(repo.root);
    return new Desk(beside?.beside(repo) ?? (await Site.open(repo, forge.env)), project, ['--forge', name]);
  }

  plan(script: Script = {}, graph: object = {}): Trial {
    const nodes = { a: { title: 'Add the first' }, b: { title: 'Add the second', depends_on: ['a'] } };
    return (this.trial = this.site.plan(
      {
        project: { id: 'shop', outcome: 'Customers can order. They could not before.' },
        notify: 'echo "$EXECGRAPH_EVENT" >> $DIR/notices',
        ...checks('test ! -e broken'),
        nodes,
        ...graph,
      },
      script,
    ));
  }

  async succeeds(...args: string[]) {
    const { code, stdout, stderr } = await this.site.cli(...args, '--json');
    if (code !== 0) throw new Error(`${stderr}${stdout}`);
    return JSON.parse(stdout);
  }

  pr(...args: string[]) {
    return this.succeeds('pr', ...this.flags, ...args);
  }

  /** A finished run whose request is being followed. */
  async follow(...flags: string[]) {
    await this.trial.run();
    return this.pr('--follow', '--detach', ...flags);
  }

  /** `watch` has the workflow look at once, so no test waits for its timer. */
  look() {
    return this.site.cli('watch', '--run', this.trial.id, '--timeout', '1ms', '--json');
  }

  /** Waits for the request's status to be so, and returns the whole status. */
  async until(isSo: (pull: any, status: any) => unknown) {
    await this.look();
    // The command takes a quarter of a second of processor time, so it is run again only when the record has changed.
    const file = join(this.trial.stateDir(), '../../pulls', this.trial.id, 'pull.json');
    let [seen, status]: [string?, any?] = [];
    return until(async () => {
      const record = readFileSync(file, 'utf8');
      if (record !== seen) [seen, status] = [record, await this.trial.status()];
      return isSo(status.pull_request, status) && status;
    }).catch(async (error) => {
      throw new Error(`${error.message}\n${JSON.stringify((await this.trial.status()).pull_request, null, 1)}`);
    });
  }

  untilAnswered(count: number) {
    return this.until(({ proposals }) => proposals.filter(({ state }) => state === 'answered').length >= count);
  }

  untilGates(count = 1) {
    return this.until((_, { gates }) => gates.length >= count);
  }

  /** Tests that share a forge at one time must count and intercept only their own calls. */
  owns({ path }: Call): boolean {
    return `${path}/`.includes(new URL(this.project.remoteUrl).pathname.replace(/\.git$/, '/'));
  }

  /** Another person commits to a branch on the forge. */
  pushTo(branch: string, files: Record<string, string>): string {
    const clone = new Repo(join(tempDir(), 'theirs'));
    this.site.repo.git('clone', '--quiet', '--branch', branch, this.project.cloneUrl, clone.root);
    clone.git('config', 'user.name', 'Other');
    clone.git('config', 'user.email', 'other@example.com');
    const commit = clone.commit(files, 'Change it by hand');
    clone.git('push', '--quiet');
    return commit;
  }

  async runs(): Promise<string[]> {
    return (await this.succeeds('list')).runs.map(({ run }) => run);
  }
}
