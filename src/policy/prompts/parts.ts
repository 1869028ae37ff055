// The parts that the prompts share.
import type { Graph, GraphNode } from '../../graph/model';
import { backticksAround } from '../../text/escape';
import { paragraphs } from '../../text/excerpt';
import type { Account } from '../account';
import { citationText } from '../work/wording';

type OptionalText = string | false | undefined;

/** A section with nothing in it is left out. */
export function section(title: string, ...parts: OptionalText[]): string {
  const body = paragraphs(...parts);
  return body && `## ${title}\n\n${body}`;
}

export const bullets = (items: readonly OptionalText[]): string =>
  items.flatMap((item) => (item ? `- ${item.trim().replaceAll('\n', '\n  ')}` : [])).join('\n');

export const titledList = (lead: string, items: readonly OptionalText[]): string =>
  bullets(items) && `${lead}\n${bullets(items)}`;

export function fenced(text: string, language = ''): string {
  const fence = backticksAround(text, 3);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

export const nameOf = ({ id, title }: GraphNode): string => (title ? `${id} (${title})` : id);

export const goalOf = (node: GraphNode): string =>
  paragraphs(node.goalCondition, titledList('It is accepted only if:', node.acceptance));

export const projectOf = ({ project }: Graph): string =>
  section(
    'The project',
    project.outcome && `The plan as a whole is to achieve this: ${project.outcome}`,
    project.source && `The approved plan is ${project.source}. It is not yours to edit.`,
    project.context,
  );

export function reportedBy(node: GraphNode, account: Account | undefined): string {
  const answers = (account?.answers ?? []).map(
    ({ question, answer, evidence }) =>
      `${question}\n${answer === null ? 'Unanswered.' : `${answer} (${citationText(evidence ?? {})})`}`,
  );
  return paragraphs(`${nameOf(node)}: ${account?.summary || node.goalCondition}`, bullets(answers));
}

export const EVIDENCE =
  'Evidence is a `file` (from the root of the repository) with a `line`, or a `command` that you ran with its `output`. Every cited place is looked up, and one that does not exist counts for nothing.';

export const READ_ONLY =
  'Change nothing: create, edit and delete no file. The workspace is compared afterwards, and a change voids your answer.';
