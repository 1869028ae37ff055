// What a node's agent said, and what checks and reviews made of its work.
import type { ComponentChild, JSX } from 'preact';
import type { SettledFinding } from '../../policy/account';
import type { Citation } from '../../policy/reports';
import { printable } from '../../text/escape';
import { TEST_CHANGES } from '../report/attention';
import { agentSentences, FATES } from '../report/evidence';
import type { AccountJson } from '../report/model';
import { inline } from '../screen';
import { Prose, Words } from './prose';

const Cited = ({ file, line, command, output }: Citation): JSX.Element => (
  <>
    {file && <code>{inline(line === undefined ? file : `${file}:${line}`)}</code>}{' '}
    {command && <code>{inline(command)}</code>}
    {output && <pre>{printable(output)}</pre>}
  </>
);

export const Finding = ({ finding, isAtLine }: { finding: SettledFinding; isAtLine?: boolean }): JSX.Element => (
  <div class={`finding ${finding.fate}`}>
    <strong>{FATES[finding.fate]}</strong>{' '}
    <span class="faint">
      {finding.severity}, {finding.basis} by {inline(finding.by.join(', '))}
    </span>
    <Prose text={finding.claim} />
    <Cited {...finding} file={isAtLine ? undefined : finding.file} />
  </div>
);

/** Terms and their values. A term with none is left out. */
export const Facts = ({ facts }: { facts: Record<string, ComponentChild[]> }): JSX.Element => (
  <dl class="facts">
    {Object.entries(facts).map(
      ([term, values]) =>
        values.length > 0 && (
          <div key={term}>
            <dt>{term}</dt>
            {values.map((value) => (
              <dd>{value}</dd>
            ))}
          </div>
        ),
    )}
  </dl>
);

export const proseOf = (texts: (string | undefined)[] = []): JSX.Element[] =>
  texts.flatMap((text) => (text?.trim() ? <Prose text={text} /> : []));

const codeOf = (texts: string[] = []): JSX.Element[] => texts.map((text) => <code>{inline(text)}</code>);

export function Evidence({ evidence }: { evidence: AccountJson }): JSX.Element {
  const { summary, answers, checks, reviews, findings, fixes, notes, calls, concerns, assumptions } = evidence;
  const facts = {
    Reported: proseOf([summary]),
    Answers: answers.map(({ question, answer, evidence: cited }) => (
      <>
        <strong>
          <Words text={question} />
        </strong>
        <Prose text={answer ?? 'Unanswered.'} />
        <Cited {...cited} />
      </>
    )),
    Concerns: proseOf(concerns),
    Assumptions: proseOf(assumptions),
    'Checks passed': codeOf(checks),
    'Reviews approved': proseOf([reviews.join(', ')]),
    Findings: findings.map((finding) => <Finding finding={finding} />),
    'Fix rounds, for': proseOf(fixes),
    'Extra files': codeOf(evidence.extra_files),
    'Changed tests': evidence.test_changes.map(({ kind, file }) => (
      <>
        {TEST_CHANGES[kind]} <code>{inline(file)}</code>
      </>
    )),
    Agents: proseOf(agentSentences(calls)),
    Notes: proseOf(notes),
  };
  return <Facts facts={facts} />;
}
