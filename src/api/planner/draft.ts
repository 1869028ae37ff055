// From a goal, or a plan in any form, to a graph.
import { join, relative, resolve } from 'node:path';
import { badInput, failed, hasCode } from '../../errors';
import { MAX_NODES } from '../../graph/load';
import { readDocumentFile, writeDocumentFile } from '../../os/documents';
import { readText, whyUnreadable } from '../../os/read-text';
import {
  type Answer,
  applyDraft,
  assumptionsIn,
  commandsOf,
  coverageOf,
  type Draft,
  type DraftRequest,
  type DraftSubject,
  type Question,
  questionsIn,
} from '../../policy/planner/drafting';
import { BATCH_SIZE } from '../../policy/planner/refinement';
import type { Drafted } from '../../policy/planner/results';
import { draftPrompt, unusableInDraft } from '../../policy/prompts/draft';
import { openRepository } from '../../store/repository';
import { DEFAULT_GRAPH_FILE, hashSource } from '../graph-file';
import { scanRepo } from '../new-graph';
import { askPlanner, costIn } from './ask';
import { realPathOf, reserveOutput, writeGraph } from './output';
import { type PlannerOptions, type Session, withSession } from './session';

export interface DraftOptions extends PlannerOptions {
  /** Answers an open question. With no answer, or without this, the planner's assumption stands. */
  ask?: (question: Question) => Promise<string | undefined>;
}

/** The whole text goes into each prompt. */
const MAX_CHARACTERS = 400_000;
const MAX_BATCHES = MAX_NODES / BATCH_SIZE;

function checkText(text: string, name: string): void {
  if (!text.trim()) throw badInput(`${name} is empty. Say what is to be done.`);
  if (text.includes('\0')) throw badInput(`${name} has a NUL character, so it is not UTF-8 text. Save it as UTF-8.`);
  if (text.length > MAX_CHARACTERS)
    throw badInput(`${name} is longer than the limit of 400,000 characters. Split it, or use \`execgraph import\`.`);
}

async function readDocument(name: string, path: string, root: string): Promise<DraftSubject> {
  const text = await readText(path).catch((error: unknown) => {
    if (hasCode(error, 'EISDIR')) throw badInput(`Cannot read ${name}: it is a folder. Name the plan's file in it.`);
    const why = hasCode(error, 'ENOENT', 'ENAMETOOLONG')
      ? 'there is no such file. Name the plan, or give a goal with --goal.'
      : whyUnreadable(error);
    throw badInput(`Cannot read ${name}: ${why}`);
  });
  checkText(text, name);
  const lines = text.trimEnd().split(/\r\n?|\n/);
  return { kind: 'document', path: relative(root, path), lines, hash: hashSource(text) };
}

async function nextBatch(session: Session, request: DraftRequest, soFar?: Draft): Promise<Draft> {
  const earlier = soFar?.reports ?? [];
  if (earlier.length === MAX_BATCHES)
    throw failed(`The planner had not finished after ${MAX_BATCHES} batches. Give it a smaller part.`);
  const { value } = await askPlanner(session, {
    title: soFar ? `Drafting batch ${earlier.length + 1}` : request.answers.length > 0 ? 'Drafting again' : 'Drafting',
    prompt: draftPrompt(request, soFar),
    unusable: unusableInDraft(request),
    judge: (report, isFirstTry) => applyDraft(earlier, report, request, isFirstTry),
  });
  return value;
}

/** They are recorded, so that a repeated command makes the same call again, and adopts it. */
async function answersTo(questions: Question[], { dir }: Session, { ask }: DraftOptions): Promise<Answer[]> {
  const file = join(dir, 'answers.json');
  const recorded = readDocumentFile<{ answers: Answer[] }>(file);
  if (recorded || !ask || questions.length === 0) return recorded?.answers ?? [];
  const answers: Answer[] = [];
  for (const one of questions) {
    const answer = (await ask(one))?.trim();
    if (answer) answers.push({ question: one.question, answer });
  }
  await writeDocumentFile(file, { answers });
  return answers;
}

/** Questions are asked once, after the first batch, while little has been built on their assumptions. */
async function draftAll(session: Session, asked: DraftRequest, options: DraftOptions): Promise<[Draft, Answer[]]> {
  let draft = await nextBatch(session, asked);
  const request = { ...asked, answers: await answersTo(questionsIn(draft.reports), session, options) };
  if (request.answers.length > 0) draft = await nextBatch(session, request);
  while (draft.reports.at(-1)?.more) draft = await nextBatch(session, request, draft);
  return [draft, request.answers];
}

/** Has the planner draft a graph, and writes it. It starts no run. */
export async function draftGraph(
  from: { goal: string } | { document: string },
  options: DraftOptions = {},
): Promise<Drafted> {
  const { cwd = process.cwd(), output: name = DEFAULT_GRAPH_FILE, check: checks = [] } = options;
  const repo = await openRepository(cwd);
  const [target, path] = await Promise.all([scanRepo(cwd), realPathOf(cwd, name)]);
  let subject: DraftSubject;
  if ('goal' in from) {
    checkText(from.goal, 'The goal');
    subject = { kind: 'goal', goal: from.goal.trim() };
  } else {
    const place = await realPathOf(resolve(cwd), from.document);
    if (place === path) throw badInput(`${name} is the plan itself. Give -o another file.`);
    subject = await readDocument(from.document, place, target.root);
  }
  const output = await reserveOutput(name, path, options.force);
  const given = [relative(target.root, path), ...(subject.kind === 'document' ? [subject.path] : [])];

  return withSession({ repo, output: path, identity: subject, given }, options, async (session) => {
    const request = { subject, repo: target, fileName: name, checks, answers: [] };
    const [draft, answers] = await draftAll(session, request, options);
    const written = await writeGraph(session, output, draft, cwd);
    return {
      ...written,
      commands: commandsOf(draft),
      assumptions: assumptionsIn(draft.reports, answers),
      ...coverageOf(draft, subject),
      warnings: draft.warnings,
      cost: costIn(session),
    };
  });
}
