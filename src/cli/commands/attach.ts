import * as api from '../../api/attach';
import { decide } from '../../api/steer';
import { badInput } from '../../errors';
import { needsText } from '../../policy/run/gates';
import { nodeNamed } from '../../policy/targets';
import { printable } from '../../text/escape';
import { gatesText } from '../../views/gates';
import { confirm } from '../confirm';
import type { RunFlag } from '../flags';
import { print, printJson, warn } from '../output';
import { printEffect, runToSteer } from '../steering';

export async function attach(name: string, flags: RunFlag & { shell?: boolean; release?: boolean }): Promise<void> {
  if (flags.json && !flags.release) throw badInput('`attach` opens a program in this terminal, so it takes no --json.');
  const { run, status } = await runToSteer(flags);
  const id = nodeNamed(status, name).lands_with ?? name;
  const after = await (flags.release ? api.release(run, id, warn) : api.attach(run, id, { ...flags, tell: warn }));
  if (flags.json) return printJson(after);
  const gate = after.gates.find(({ node }) => node === id);
  const offersRetry = gate && !needsText(gate.kind, 'retry') && !flags.release && process.stdin.isTTY;
  if (offersRetry && (await confirm(`Retry ${printable(id)} now, with your edits?`)))
    return printEffect(flags, await decide(run, { gate: gate.id, action: 'retry' }, { tell: warn }), `Retrying ${id}.`);
  print(gate ? `Left ${id}. \`retry\` picks up your edits.\n\n${gatesText([gate])}` : `Left ${id}.`);
}
