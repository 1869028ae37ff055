// The report as one page that needs no network and runs no script.
import MarkdownIt from 'markdown-it';
import type { ComponentChildren, JSX } from 'preact';
import { renderToString } from 'preact-render-to-string';
import { hasEnded } from '../../policy/status';
import { head, oneLine } from '../../text/excerpt';
import { Evidence, Facts, proseOf } from '../page/evidence';
import { Graph } from '../page/graph';
import type { DrawnNode } from '../page/model';
import { NodeTable } from '../page/nodes';
import style from '../page/style.css';
import { Table } from '../page/table';
import { Timeline } from '../page/timeline';
import { inline } from '../screen';
import { attentionSections } from './attention';
import { closingSections } from './evidence';
import { type Section, utcText } from './markup';
import type { Report, ReportNode } from './model';

/** With more nodes, or more lines in a section, it starts folded. */
const MOST_UNFOLDED = 15;
const TITLE_LENGTH = 100;

/** Raw HTML is off, so whatever the Markdown quotes stays text. */
const markdown = new MarkdownIt({ html: false });

interface Part {
  title: string;
  folded?: boolean;
  content: ComponentChildren;
}

function Block({ block: { lines, cells } }: { block: Section['blocks'][number] }): JSX.Element {
  const cell = (text: string): JSX.Element | null =>
    text ? <span dangerouslySetInnerHTML={{ __html: markdown.renderInline(text) }} /> : null;
  if (cells) return <Table headings={cells.headings} rows={cells.rows.map((row) => row.map(cell))} />;
  const html = markdown
    .render(lines.join('\n'))
    .replace(/<li>\[ \] (.*)<\/li>/g, '<li><label><input type="checkbox"> $1</label></li>');
  return <div dangerouslySetInnerHTML={{ __html: html }} />;
}

function partsOf(sections: Section[], mostLines = MOST_UNFOLDED): Part[] {
  return sections.flatMap(({ title, blocks }) => {
    const filled = blocks.filter(({ lines }) => lines.length > 0);
    const folded = filled.flatMap(({ lines }) => lines).length > mostLines;
    const content = filled.map((block) => <Block block={block} />);
    return filled.length > 0 ? { title: title.replace(/^#+ /, ''), folded, content } : [];
  });
}

const titleOf = ({ title, goal }: ReportNode): string => head(oneLine(title ?? goal), TITLE_LENGTH);

function nodeParts(report: Report): Part[] {
  const { nodes, gates, decisions, final, runs, started_at, as_of } = report;
  const anchors = new Map(nodes.map(({ id }, index) => [id, `node-${index + 1}`]));
  const linkTo = (id: string): string => `#${anchors.get(id)}`;
  const drawn = nodes.map((node): DrawnNode => ({
    ...node,
    title: titleOf(node),
    calls: node.evidence?.calls ?? [],
    fix_rounds: node.evidence?.fix_rounds,
  }));
  const [start, now] = [Date.parse(runs[0]?.started_at ?? started_at), Date.parse(as_of)];
  const history = { nodes: drawn, gates, decisions, finalCalls: final?.calls ?? [], start, now };
  const folded = nodes.length > MOST_UNFOLDED;
  // A browser unfolds what a link leads into.
  const accounts = nodes.map((node) => (
    <details class="account" open={!folded && node.evidence !== null}>
      <summary>
        <span class="id">{inline(node.id)}</span> <span class="faint">{inline(titleOf(node))}</span>
      </summary>
      <div id={anchors.get(node.id)}>
        <Facts
          facts={{
            Goal: proseOf([node.goal]),
            'Depends on': proseOf([node.depends_on.join(', ')]),
            'Landed with': node.lands_with ? [<a href={linkTo(node.lands_with)}>{inline(node.lands_with)}</a>] : [],
          }}
        />
        {node.evidence && <Evidence evidence={node.evidence} />}
      </div>
    </details>
  ));
  return [
    { title: 'Graph', content: <Graph nodes={drawn} linkTo={linkTo} /> },
    { title: 'Timeline', folded, content: <Timeline history={history} linkTo={linkTo} /> },
    { title: 'Nodes', folded, content: <NodeTable nodes={drawn} gates={gates} now={now} linkTo={linkTo} /> },
    { title: 'Evidence', folded, content: accounts },
    ...(final && final.checks.length + final.reviews.length + final.findings.length + final.notes.length > 0
      ? [{ title: 'The whole change', content: <Evidence evidence={final} /> }]
      : []),
  ];
}

function Page({ report }: { report: Report }): JSX.Element {
  const [overview, needs, ...cautions] = attentionSections(report);
  const parts = [
    ...partsOf([needs!], Infinity),
    ...partsOf(cautions),
    ...nodeParts(report),
    ...partsOf(closingSections(report)),
  ];
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <title>{inline(`${report.run}: ${report.state}`)}</title>
        <style dangerouslySetInnerHTML={{ __html: style }} />
      </head>
      <body>
        <main>
          <h1>{inline(report.outcome ?? report.project)}</h1>
          {partsOf([overview!])[0]?.content}
          <p class="faint">
            {hasEnded(report)
              ? `Ended on ${utcText(report.as_of)}.`
              : `Written on ${utcText(report.as_of)}, while the run was open.`}
          </p>
          <nav class="contents" aria-label="Contents">
            {parts.map(({ title }, index) => (
              <a href={`#part-${index + 1}`}>{title}</a>
            ))}
          </nav>
          {parts.map(({ title, folded, content }, index) => (
            <details class="part" open={!folded}>
              <summary>
                <h2>{title}</h2>
              </summary>
              <div id={`part-${index + 1}`}>{content}</div>
            </details>
          ))}
        </main>
      </body>
    </html>
  );
}

export const htmlReport = (report: Report): string => `<!doctype html>\n${renderToString(<Page report={report} />)}`;
