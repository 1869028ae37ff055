import { openRepository, pickRun } from '../../api/runs';
import { verify as verifyRun } from '../../api/verify';
import { EXIT, failed } from '../../errors';
import type { VerifiedCommit } from '../../policy/verification';
import { verdictText, verifiedCommitText } from '../../views/verification';
import type { RunFlag } from '../flags';
import { print, printJson, warn } from '../output';

export async function verify({
  run: id,
  all = false,
  sandbox,
  json,
}: RunFlag & { all?: boolean; sandbox?: boolean }): Promise<void> {
  const run = await pickRun(await openRepository(), id);
  // Checks are detached jobs, so they would outlive this process.
  const interrupt = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.once(name, () => interrupt.abort(failed('Stopped before the checks had ended, so there is no verdict.')));
  const onCommit = json ? undefined : (verified: VerifiedCommit): void => print(verifiedCommitText(verified));
  const verification = await verifyRun(run, { all, sandbox, onCommit, tell: warn, signal: interrupt.signal });
  if (json) printJson(verification);
  else print(verdictText(verification, all));
  if (!verification.ok) process.exitCode = EXIT.failed;
}
