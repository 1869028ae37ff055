// What the mocks of GitHub and GitLab both keep of a project: a bare repository, and the rest in memory.
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PullRequest } from '../../../src/policy/pull/forge-facts';
import { shellWord } from '../../../src/text/escape';
import { emptyRepo } from '../../support/repo';
import { setOrigin } from './programs';
import { type TestJob, type TestProject, type TestReview, USERS } from './types';

export interface Note {
  id: number;
  author: string;
  body: string;
  /** The id of the first note of its thread, if it is in one. */
  thread?: number;
  path?: string;
  line?: number;
  hunk?: string;
  review?: number;
  resolved?: boolean;
}

export interface MockRequest extends PullRequest {
  head: string;
  fromFork?: boolean;
  /** The commit of its last trial merge. */
  mergedResult?: string;
  notes: Note[];
  reviews: { id: number; author: string; verdict: TestReview['verdict']; body: string }[];
}

let lastId = 1000;
export const nextId = () => ++lastId;

export class MockProject implements TestProject {
  readonly id = nextId();
  readonly all: MockRequest[] = [];
  readonly jobs: (TestJob & { id: number; commit: string })[] = [];
  private readonly bare = emptyRepo('--bare');
  readonly cloneUrl = this.bare.root;

  constructor(
    repoRoot: string,
    readonly remoteUrl: string,
    private readonly forge: { pageOf: (number: number) => string; refusal: (branch: string) => string },
  ) {
    writeFileSync(this.hook, '#!/bin/sh\nrefs=$(cut -d " " -f 3)\n', { mode: 0o755 });
    setOrigin(repoRoot, remoteUrl, this.cloneUrl);
  }

  private get hook(): string {
    return join(this.bare.root, 'hooks/pre-receive');
  }

  request(number: number): MockRequest | undefined {
    return this.all[number - 1];
  }

  add(fields: Pick<MockRequest, 'head' | 'base' | 'title' | 'body' | 'draft' | 'fromFork'>): MockRequest {
    const number = this.all.length + 1;
    this.all.push({ number, url: this.forge.pageOf(number), state: 'open', notes: [], reviews: [], ...fields });
    return this.request(number);
  }

  openFor(head: string, base: string): MockRequest | undefined {
    return this.all.find((one) => one.state === 'open' && !one.fromFork && one.head === head && one.base === base);
  }

  commitOf(branch: string): string | undefined {
    return this.bare.git('for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`) || undefined;
  }

  hasCommitsFor(head: string, base: string): boolean {
    return this.bare.git('rev-list', '--max-count=1', `refs/heads/${base}..refs/heads/${head}`) !== '';
  }

  /** Only the last run of each job. */
  jobsOn(commit: string) {
    return [...new Map(this.jobs.filter((job) => job.commit === commit).map((job) => [job.name, job])).values()];
  }

  async requests(): Promise<PullRequest[]> {
    return this.all.map(({ head: _, fromFork, mergedResult, notes, reviews, ...request }) => request);
  }

  async editBody(number: number, body: string) {
    this.request(number).body = body;
  }

  async setJob(commit: string, job: TestJob) {
    this.jobs.push({ ...job, id: nextId(), commit });
  }

  async review(number: number, { by, verdict, body, comments }: TestReview) {
    const { notes, reviews, base, head } = this.request(number);
    // The tests comment on new files, whose diff is one hunk.
    const hunkOf = ({ path, line }: TestReview['comments'][number]) => {
      const lines = this.bare.git('diff', `refs/heads/${base}...refs/heads/${head}`, '--', path).split('\n');
      const start = lines.findIndex((one) => one.startsWith('@@'));
      return lines.slice(start, start + line + 1).join('\n');
    };
    const added = comments.map((comment) => ({ ...comment, hunk: hunkOf(comment), id: nextId(), author: USERS[by] }));
    // GitLab's summary and its note of the verdict take the two ids before the review's.
    const review = [nextId(), nextId(), nextId()].at(-1);
    notes.push(...added.map((note) => ({ ...note, thread: note.id, review })));
    reviews.push({ id: review, author: USERS[by], verdict, body });
  }

  /** The mocks alone can do this: Gitea has no API for it. */
  resolve(number: number, path: string): void {
    for (const note of this.request(number).notes) if (note.path === path) note.resolved = true;
  }

  async said(number: number) {
    const own = this.request(number).notes.filter(({ author }) => author === USERS.first);
    return own.map(({ body, path }) => ({ body, ...(path && { path }) }));
  }

  /** The commit that a merge would make now. */
  tryMerge(number: number): string {
    const request = this.request(number);
    const [base, head] = [this.commitOf(request.base), this.commitOf(request.head)];
    const tree = this.bare.git('merge-tree', '--write-tree', base, head);
    request.mergedResult = this.bare.git('commit-tree', tree, '-p', base, '-p', head, '-m', `Merge ${request.head}`);
    return request.mergedResult;
  }

  parentsOf(commit: string): string[] {
    return this.bare.git('rev-parse', `${commit}^@`).split('\n');
  }

  async merge(number: number) {
    const request = this.request(number);
    this.bare.git('update-ref', `refs/heads/${request.base}`, this.tryMerge(number));
    request.state = 'merged';
  }

  async close(number: number) {
    this.request(number).state = 'closed';
  }

  async protect(branch: string) {
    const [ref, refusal] = [`refs/heads/${branch}`, this.forge.refusal(branch)].map(shellWord);
    appendFileSync(this.hook, `if echo "$refs" | grep -qxF ${ref}; then echo ${refusal} >&2; exit 1; fi\n`);
  }

  async tip(branch: string) {
    return this.commitOf(branch);
  }

  async requestFromFork(head: string) {
    this.add({ head, base: 'main', title: 'From a fork', body: '', draft: false, fromFork: true });
  }
}
