import { diagnose, diagnosisText } from '../../api/doctor';
import { EXIT } from '../../errors';
import type { AgentName } from '../../graph/model';
import type { JsonFlag } from '../flags';
import { print, printJson, warn } from '../output';

const MARKS = { ok: 'ok     ', warning: 'warning', failure: 'FAILED ' };
const INDENT = ' '.repeat(MARKS.ok.length + 1);

export async function doctor(
  file: string | undefined,
  { agent, json }: JsonFlag & { agent?: AgentName },
): Promise<void> {
  const checks = await diagnose(file, agent, warn);
  const ok = checks.every(({ level }) => level !== 'failure');
  const lines = checks.map((check) => `${MARKS[check.level]} ${diagnosisText(check).replaceAll('\n', `\n${INDENT}`)}`);
  if (json) printJson({ ok, checks });
  else print(lines.join('\n'));
  if (!ok) process.exitCode = EXIT.failed;
}
