// The title and description of a pull request: for a reviewer, with the report's evidence folded beneath.
import { withoutReplies } from '../../policy/pull/replies';
import { markdownText } from '../../text/escape';
import { head, oneLine, plural } from '../../text/excerpt';
import { progressOf } from '../words';
import { cautionSections, needsPersonItems } from './attention';
import { evidenceSections } from './evidence';
import { fitted } from './markdown';
import { code, listBlock, paragraph, type Section } from './markup';
import { type Report, type ReportNode, UNTOUCHED } from './model';

export interface PullCommit {
  commit: string;
  subject: string;
}

const TITLE_LENGTH = 100;
const SUMMARY_LENGTH = 600;
/** Of a forge's 65,536 characters, the rest is for the marks and for what people add. */
const LONGEST = 40_000;
const FOR_A_REVIEWER = [
  'Concerns',
  'Assumptions',
  'Changed tests',
  "Changed hooks, CI and tools' settings",
  'Unchecked nodes',
  'Edits made by hand',
  'Deviations from the plan',
];

/** The first sentence, without its full stop. Unlike a commit's subject, it goes on past a line break. */
function headlineOf(text: string): string {
  const [first] = new Intl.Segmenter('en', { granularity: 'sentence' }).segment(
    oneLine(text.trim().split(/\n\s*\n/)[0] ?? ''),
  );
  return (first?.segment ?? '').trim().replace(/\.$/, '');
}

function shortened(text: string): string {
  if (text.length <= TITLE_LENGTH) return text;
  return `${head(text, TITLE_LENGTH).replace(/[\s,;:]*\s\S*$|…$/, '')}…`;
}

export function pullTitle({ outcome, project }: Report, commits: PullCommit[]): string {
  const [first] = commits;
  if (first && commits.length === 1) return shortened(first.subject);
  if (outcome?.trim()) return shortened(headlineOf(outcome));
  return first ? `${shortened(first.subject)}, and ${plural(commits.length - 1, 'more change')}` : project;
}

function changeItem({ id, title, goal, evidence }: ReportNode): string {
  const summary = withoutReplies(evidence?.summary ?? '');
  const name = `**${markdownText(title ?? shortened(headlineOf(goal)))}** (${code(id)})`;
  return summary ? `${name}: ${markdownText(head(summary, SUMMARY_LENGTH))}` : name;
}

function progressText({ state, nodes }: Report): string {
  const { done, total } = progressOf(nodes);
  if (state === 'done') return '';
  return `**Unfinished:** ${done} of ${plural(total, 'task')} done, and the run is ${state}.`;
}

export function pullDescription(report: Report, commits: PullCommit[]): string {
  const landed = report.nodes.filter(({ state, commit }) => state === 'done' && commit !== null);
  // What gates ask, and how the branch stands in the author's checkout, is of no use on the forge.
  const items = needsPersonItems({ ...report, gates: [], kept_workspaces: [], ...UNTOUCHED });
  // Work that was asked for later is among the changes and the decisions.
  const deviations = report.deviations.filter(({ kind }) => !['followup', 'final_fix', 'redone'].includes(kind));
  const cautions = cautionSections({ ...report, deviations }).filter(({ blocks }) =>
    blocks.some(({ lines }) => lines.length > 0),
  );
  const isShown = ({ title }: Section): boolean => FOR_A_REVIEWER.includes(title.replace('## ', ''));
  const shown = cautions.filter(isShown).map((section) => ({ ...section, title: `#${section.title}` }));
  const sections: Section[] = [
    {
      title: '## What changed, and why',
      blocks: [
        paragraph(markdownText(report.outcome ?? '')),
        paragraph(progressText(report)),
        listBlock(landed.map(changeItem)),
        paragraph('Coding agents wrote this, and the words about each change are theirs.'),
      ],
    },
    {
      title: '## Needs your attention',
      blocks: [
        items.length > 0
          ? listBlock(items)
          : paragraph(shown.length > 0 ? 'No action is asked of you, but read the notes below.' : 'Nothing.'),
      ],
    },
    ...shown,
    {
      title: '## Commits',
      blocks: [listBlock(commits.map(({ commit, subject }) => `${commit.slice(0, 10)} ${markdownText(subject)}`))],
    },
    {
      title: '<details>\n<summary>Evidence: checks, reviews, decisions and cost</summary>',
      blocks: [paragraph(`From the execgraph run ${code(report.run)}.`)],
    },
    ...cautions.filter((section) => !isShown(section)),
    ...evidenceSections(report),
  ];
  return `${fitted(report, sections, LONGEST)}\n\n</details>`;
}
