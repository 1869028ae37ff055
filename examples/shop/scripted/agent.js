// A scripted `command` agent. No model is behind it: it copies prepared files, and approves every review unread.
import { cpSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const { EXECGRAPH_NODE: node, EXECGRAPH_ROLE: role, EXECGRAPH_REPORT: reportFile } = process.env;
const prepared = (name) => fileURLToPath(new URL(name, import.meta.url));
const filesIn = (folder) => readdirSync(folder, { recursive: true }).filter((path) => path.endsWith('.js'));

/** The pause lets a person follow the run. */
async function say(action) {
  console.log(`(scripted) ${action}`);
  await sleep(600);
}

async function implement() {
  const finished = prepared(node);
  const files = filesIn(finished);
  // A node with a first try hands in that faulty version at first, and the finished one in its fix round.
  const firstTry = prepared(`${node}.first-try`);
  const errs = existsSync(firstTry) && !files.some((path) => existsSync(path));
  for (const path of files) {
    await say(`Write ${path}`);
    cpSync(join(errs && existsSync(join(firstTry, path)) ? firstTry : finished, path), path);
  }
  return { status: 'DONE', summary: `Scripted: copied in ${files.join(' and ')}.` };
}

async function review() {
  await say('Approve');
  return { verdict: 'APPROVED', summary: 'Scripted: approved unread.' };
}

writeFileSync(reportFile, JSON.stringify(await (role === 'implement' ? implement() : review())));
