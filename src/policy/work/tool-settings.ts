// Files that decide what runs on other people's machines, or what later agents are told and allowed. A task may own
// them, so a change to one is only pointed out.
import { agentEntryOf } from '../agent-files';

const KINDS: Record<string, Pick<RegExp, 'test'>> = {
  'a git hook':
    /(^|\/)(\.husky|\.githooks|\.git-hooks|\.lefthook)\/|(^|\/)(\.?lefthook[^/]*|\.pre-commit-config\.ya?ml|\.?simple-git-hooks\.[^/]+|\.huskyrc[^/]*|\.overcommit\.yml)$/i,
  CI: /^\.(github|gitea|forgejo)\/(workflows|actions)\/|^\.(ci|circleci|buildkite|woodpecker|gitlab\/ci)\/|(^|\/)(\.(gitlab-ci|travis|drone|woodpecker|cirrus|appveyor)\.ya?ml|(azure|bitbucket)-pipelines[^/]*\.ya?ml|Jenkinsfile)$/i,
  "agents' instructions or settings": { test: (file) => agentEntryOf(file) !== undefined },
  "a tool's settings that can run programs":
    /(^|\/)\.devcontainer\/|(^|\/)(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|\.envrc|\.cargo\/config(\.toml)?|\.vscode\/(tasks|settings)\.json)$/i,
};

export interface ToolSetting {
  file: string;
  /** Such as "a git hook". */
  what: string;
}

export const toolSettingsAmong = (files: readonly string[]): ToolSetting[] =>
  files.flatMap((file) => {
    const what = Object.entries(KINDS).find(([, pattern]) => pattern.test(file))?.[0];
    return what ? { file, what } : [];
  });
