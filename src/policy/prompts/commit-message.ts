// What the implementer is told about the message of its commit.
import type { Graph, Unit } from '../../graph/model';
import { paragraphs } from '../../text/excerpt';
import { graphGivesMessage } from '../commit-message';
import type { ImplementInput } from '../work/inputs';
import { fenced, section, titledList } from './parts';

interface MessageContext {
  graph: Graph;
  unit: Unit;
  input: ImplementInput;
  /** The latest subjects on the run's first base, and so the same for all its calls. */
  subjects?: string[];
}

/** Of tasks that land together, the last proposes for all. */
export const proposesMessage = ({ unit, input }: MessageContext): boolean =>
  unit.footprint.writes !== 'nothing' && input.member === unit.members.length - 1 && !graphGivesMessage(unit.members);

/** For the part of the prompt that all tasks share. */
export function messageRules({ graph, subjects = [] }: MessageContext): string {
  if (graph.nodes.every((node) => node.access === 'read' || graphGivesMessage([node]))) return '';
  return section(
    'Commit messages',
    "Where your task asks for one, follow this repository's conventions: a short subject, and if there is more to say, a blank line and a body that says why, in lines of up to 72 characters. The body does not repeat the subject. Add no sign-off.",
    titledList('Its latest subjects:', subjects),
    graph.commits?.check && `A message must pass \`${graph.commits.check}\`, which gets its file as $1.`,
  );
}

export function messageRequest(context: MessageContext): string {
  const { unit, input } = context;
  if (!proposesMessage(context) || input.callReason.kind === 'reword') return '';
  const whole = unit.members.length > 1 ? 'all the tasks that land together' : 'the whole task';
  if (input.proposedMessage === undefined) return `In \`commit_message\`, propose the commit's message, for ${whole}.`;
  return paragraphs(
    `The commit has this message. If it no longer fits ${whole}, give another in \`commit_message\`:`,
    fenced(input.proposedMessage),
  );
}
