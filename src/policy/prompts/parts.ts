// The parts that the prompts share.
import type { Graph, GraphNode } from '../../graph/model';
import { backticksAround } from '../../text/escape';
import { paragraphs } from '../../text/excerpt';
import type { PlanDocument } from '../plan';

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

export const commands = (list: { run: string }[]): string[] => [...new Set(list.map(({ run }) => `\`${run}\``))];

export const nameOf = ({ id, title }: GraphNode): string => (title ? `${id} (${title})` : id);

export const goalOf = (node: GraphNode): string =>
  paragraphs(node.goalCondition, titledList('It is accepted only if:', node.acceptance));

/** Where an agent finds the approved plan and its specs. They are the same for every call of a run. */
export interface PlanCopy {
  folder: string;
  documents: Omit<PlanDocument, 'text'>[];
}

function planOf({ project: { source } }: Graph, copy: PlanCopy | undefined): string {
  const isCopied = copy?.documents.some(({ path }) => path === source);
  const lead = source && `The approved plan is ${source}${isCopied ? '' : ', which may not be in the workspace'}.`;
  if (!copy) return lead ? `${lead} It is not yours to edit.` : '';
  return titledList(
    [
      lead,
      'These documents may be missing from the workspace, or differ there, so read what you need in their copies, and edit no copy:',
    ]
      .filter(Boolean)
      .join(' '),
    copy.documents.map((one) => `${copy.folder}/${one.copy}`),
  );
}

export const projectOf = (graph: Graph, copy: PlanCopy | undefined): string =>
  section(
    'The project',
    graph.project.outcome && `The plan as a whole is to achieve this: ${graph.project.outcome}`,
    planOf(graph, copy),
    graph.project.context,
  );

export const sourceOf = ({ source }: GraphNode): string => (source ? `In the plan, it is at ${source}.` : '');

export const EVIDENCE =
  'Evidence is a `file` (from the root of the repository, or a copy of the plan by its full path) with a `line`, or a `command` that you ran with its `output`. Every cited place is looked up, and one that does not exist counts for nothing.';

export const READ_ONLY =
  'Change nothing: create, edit and delete no file in the workspace, except what git ignores. It is compared afterwards, and a change voids your answer.';
