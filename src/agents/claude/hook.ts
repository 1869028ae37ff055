// The program that Claude Code runs as execgraph's hook, with the event on its stdin.
import { realpathSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { outputTail } from '../../jobs/output';
import { tryParseJson } from '../../text/json';
import { answerHook } from './permissions';

const TAIL_BYTES = 1024 * 1024;

const [workspace = '', jobDir = ''] = process.argv.slice(2);
const printed = (): unknown[] => outputTail(jobDir, 'stdout', TAIL_BYTES).split('\n').map(tryParseJson);

void json(process.stdin).then((event) => {
  const answer = answerHook(event, realpathSync(workspace), printed);
  if (answer) console.log(JSON.stringify({ hookSpecificOutput: answer }));
});
