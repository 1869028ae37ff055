// Forges on loopback: the real Gitea, and mocks of GitHub and GitLab for the real gh and glab.
import type { ForgeName } from '../../../src/policy/pull/forge-facts';
import { startGitea } from './gitea';
import { startGithub } from './github';
import { startGitlab } from './gitlab';
import type { TestForge } from './types';

export { USERS } from './types';
export type { Call, Interception, TestForge, TestJob, TestProject, TestReview } from './types';

/** A forge that a test file leaves open is closed after it. */
export const FORGES: Record<ForgeName, () => Promise<TestForge>> = {
  github: startGithub,
  gitlab: startGitlab,
  gitea: startGitea,
};
