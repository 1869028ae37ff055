// The top of the report: how the run stands, what needs a person, and what a reviewer should not miss.
import type { SettledFinding, TestChange } from '../../policy/account';
import { originIn } from '../../policy/plan';
import { hasEnded } from '../../policy/status';
import { hazardTexts } from '../../policy/work/hazards';
import { toolSettingsAmong } from '../../policy/work/tool-settings';
import { markdownText } from '../../text/escape';
import { plural, shortList } from '../../text/excerpt';
import { gateSentence } from '../gates';
import { costText, elapsedText, progressOf, runTime, shortCommit } from '../words';
import { citationMarkdown, code, listBlock, nestedCode, paragraph, type Section, signature, subject } from './markup';
import type { AccountJson, Report } from './model';

const STATES: Record<Report['state'], string> = {
  running: 'Still running',
  waiting: 'Waiting for a person',
  paused: 'Paused',
  done: 'Done',
  cancelled: 'Cancelled',
  failed: 'Failed',
};

export const TEST_CHANGES: Record<TestChange['kind'], string> = {
  test_removed: 'a test was removed from',
  test_skipped: 'a test is skipped in',
  check_config_changed: 'the configuration of checks changed in',
};

export const findingMarkdown = (finding: SettledFinding): string =>
  `${markdownText(finding.claim)}${citationMarkdown(finding)}, ${finding.basis} by ${markdownText(finding.by.join(', '))}`;

/** The items that `pick` finds in each node's account and then the run's, each prefixed with its node. */
function across({ nodes, final }: Report, pick: (evidence: AccountJson) => string[]): string[] {
  return [...nodes, { id: null, evidence: final }].flatMap(({ id, evidence }) =>
    (evidence ? pick(evidence) : []).map((item) => `${subject(id)}: ${item}`),
  );
}

function overview(report: Report): Section {
  const { run, project, outcome, state, reason, nodes, branch, runs, cost } = report;
  const { done, total } = progressOf(nodes);
  const cut = nodes.length - total;
  const figures = [
    `${done} of ${plural(total, 'node')} done${cut > 0 ? `, ${cut} cut` : ''}`,
    elapsedText(runs.reduce((sum, one) => sum + runTime(one, Date.parse(report.as_of)), 0)),
    costText(cost),
  ];
  const line = runs.length > 1 ? ` This covers all ${runs.length} runs that made it.` : '';
  const missing = report.missing_run ? ` It goes on from ${code(report.missing_run)}, whose records are not here.` : '';
  return {
    title: `# ${markdownText(outcome ?? project)}`,
    blocks: [
      paragraph(`**${STATES[state]}.** ${figures.filter(Boolean).join(' · ')}`),
      paragraph(reason ? `Reason: ${markdownText(reason)}` : ''),
      paragraph(
        `Run ${code(run)}, on the branch ${code(branch)} from ${shortCommit(originIn(report))}.${line}${missing}`,
      ),
    ],
  };
}

function branchItems({
  run,
  branch,
  tip,
  branch_lags,
  unchecked_commits: commits,
  left_out,
  adopted,
  left_commits,
  deviations,
}: Report): string[] {
  return [
    branch_lags &&
      `${code(branch)} lags the run's tip, ${shortCommit(tip)}: it was checked out, moved or deleted. ${code(`git merge ${shortCommit(tip)}`)} brings in what has landed.`,
    commits.length > 0 &&
      `${code(branch)} holds ${plural(commits.length, 'unchecked commit')} that no run made: ${shortList(commits.map(shortCommit))}. ${code(`execgraph verify --all --run ${run}`)} checks the branch as it stands.`,
    adopted !== undefined &&
      `Other people pushed ${shortList(adopted.map(shortCommit))}. The whole-tree checks ran on the last commit of each push, before more landed on it.`,
    left_commits.length > 0 &&
      `Made by hand on the branch of an earlier run, and not in this one: ${shortList(left_commits.map(shortCommit))}. ${code('git cherry-pick')} brings such a commit along.`,
    left_out.length > 0 && `Never landed, and left out of this branch: ${markdownText(shortList(left_out))}.`,
    ...deviations.flatMap(({ removed_checks = [] }) =>
      removed_checks.map(
        (check) => `A new plan removed a check, so later commits did not have to pass it: ${code(check)}`,
      ),
    ),
  ].filter((item) => item !== false);
}

export function needsPersonItems(report: Report): string[] {
  const { run, gates, nodes, checklist, excused_checks: knownFailing } = report;
  const ready = gates.filter(({ kind }) => kind === 'activation').map(({ node }) => node ?? '');
  const unfinished = nodes.filter(({ state }) => state !== 'done' && state !== 'cut').map(({ id }) => id);
  return [
    ...branchItems(report),
    ...(report.kept_workspaces ?? []).map(
      (folder) =>
        `${code(folder)} was kept, since it may hold work that is in no commit, such as edits that ${code('approve')} passed over.`,
    ),
    ...gates
      .filter(({ kind }) => kind !== 'activation')
      .map(
        (gate) =>
          `Gate ${code(gate.id)}: ${markdownText(gateSentence(gate))}.\n${nestedCode([gate.question, '', ...gate.commands].join('\n'))}`,
      ),
    ...(ready.length > 0 ? [`Waiting for ${code('execgraph activate')}: ${markdownText(shortList(ready))}`] : []),
    ...(report.state === 'paused' ? [`Nothing new starts until ${code(`execgraph resume --run ${run}`)}.`] : []),
    ...(hasEnded(report) && unfinished.length > 0
      ? [
          `Not done: ${markdownText(shortList(unfinished))}. ${code(`execgraph run --from ${run}`)} goes on with the rest.`,
        ]
      : []),
    ...nodes.flatMap(({ id, state, evidence }) =>
      (state === 'done' && evidence?.hazards ? hazardTexts(evidence.hazards, code) : []).map(
        (hazard) => `${subject(id)} was approved, and landed with ${hazard}.`,
      ),
    ),
    ...(report.failing_checks ?? []).map(
      (check) =>
        `${code(check)} fails on the tip in a new workspace. ${code(`execgraph verify --all --run ${run}`)} shows which commits fail.`,
    ),
    ...knownFailing.map((check) => `${code(check)} failed on the base and has not passed since.`),
    ...across(report, ({ findings, answers }) => [
      ...findings
        .filter(({ fate }) => fate === 'open')
        .map((finding) => `a finding stands: ${findingMarkdown(finding)}`),
      ...answers.filter(({ answer }) => answer === null).map(({ question }) => `unanswered: ${markdownText(question)}`),
    ]),
    ...checklist.map(({ node, check }) => `[ ] ${subject(node)}: ${markdownText(check)}`),
  ];
}

function needsPerson(report: Report): Section {
  const items = needsPersonItems(report);
  const nothing = hasEnded(report) ? 'Nothing.' : 'Nothing so far.';
  return { title: '## Needs a person', blocks: [items.length > 0 ? listBlock(items) : paragraph(nothing)] };
}

export function cautionSections(report: Report): Section[] {
  const deviations = report.deviations.map(
    (deviation) =>
      `${subject(deviation.node)}: ${markdownText(deviation.description)}` +
      `${deviation.text ? ` “${markdownText(deviation.text)}”` : ''}${signature(deviation)}`,
  );
  const cautions = {
    'Deviations from the plan': deviations,
    Assumptions: across(report, ({ assumptions, past_assumptions = [] }) => [
      ...assumptions.map(markdownText),
      ...past_assumptions.map((text) => `Assumed earlier, and no longer listed: ${markdownText(text)}`),
    ]),
    Concerns: across(report, ({ concerns }) => concerns.map(markdownText)),
    'Edits made by hand': across(report, ({ hand_edits = [] }) => hand_edits.map(code)),
    'Edits that did not land': across(report, ({ edited_copies = [] }) =>
      edited_copies.map(
        ({ file, commit }) =>
          `${code(file)}, which git does not track, ${commit ? `was edited. Its text is at ${code(`${commit.slice(0, 12)}:${file}`)}, for ${code('git show')}` : 'was deleted, or changed to something that is not kept'}`,
      ),
    ),
    'Extra files': across(report, ({ extra_files }) => extra_files.map(code)),
    'Changed tests': across(report, ({ test_changes }) =>
      test_changes.map(({ kind, file }) => `${TEST_CHANGES[kind]} ${code(file)}`),
    ),
    "Changed hooks, CI and tools' settings": across(report, ({ files = [] }) =>
      toolSettingsAmong(files).map(({ file, what }) => `${code(file)}: ${what}`),
    ),
    'Unchecked nodes': report.nodes
      .filter(({ unchecked }) => unchecked)
      .map(({ id }) => `${subject(id)}: no check ran on it`),
    'Failed delegations': across(report, ({ delegation_failed }) =>
      delegation_failed ? ['delegation failed, so the orchestrator made the last attempt itself'] : [],
    ),
    'Checks that change tracked files': (report.excused_edits ?? []).map(
      ({ check, files, count }) =>
        `${code(check)} changes ${shortList(files.map(code), 10, count)} on the base too, so that was undone and excused`,
    ),
    'Work that agents put aside': (report.side_work ?? []).map(code),
    'Failed autofix': across(report, ({ autofix_failures = [] }) => autofix_failures.map(markdownText)),
    Flakes: across(report, ({ flakes }) =>
      flakes.map((check) => `${code(check)} failed, then passed on the same tree`),
    ),
  };
  return Object.entries(cautions).map(([title, items]) => ({
    title: `## ${title}`,
    blocks: [listBlock(items)],
  }));
}

export const attentionSections = (report: Report): Section[] => [
  overview(report),
  needsPerson(report),
  ...cautionSections(report),
];
