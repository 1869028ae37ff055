// Judges commits as a newcomer would: a clone, then the project's own commands. It uses nothing of execgraph.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export interface Verdict {
  passes: boolean;
  output: string;
}

export class Oracle {
  constructor(
    private readonly repository: string,
    /** Shell commands that install and test a clone. */
    private readonly commands: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Oldest first. */
  commitsOn(branch: string): string[] {
    const args = ['rev-list', '--reverse', `main..${branch}`];
    const { stdout } = spawnSync('git', args, { cwd: this.repository, env: this.env, encoding: 'utf8' });
    return stdout.split('\n').filter(Boolean);
  }

  /** `edits` are made to the clone first, to judge work that never landed. */
  judge(commit: string, edits: Record<string, string> = {}): Verdict {
    const home = mkdtempSync(join(tmpdir(), 'oracle-'));
    const clone = join(home, 'clone');
    const shell = (script: string, cwd: string): Verdict => {
      const env = { ...this.env, HOME: home, SOURCE: this.repository, COMMIT: commit };
      const { status, stdout, stderr } = spawnSync('sh', ['-ec', script], { cwd, env, encoding: 'utf8' });
      return { passes: status === 0, output: stdout + stderr };
    };
    try {
      const cloned = shell('git clone --quiet "$SOURCE" clone; git -C clone checkout --quiet "$COMMIT"', home);
      if (!cloned.passes) throw new Error(cloned.output);
      for (const [path, content] of Object.entries(edits)) {
        mkdirSync(dirname(join(clone, path)), { recursive: true });
        writeFileSync(join(clone, path), content);
      }
      return shell(this.commands, clone);
    } finally {
      rmSync(home, { recursive: true, force: true });
    }
  }
}
