// The report as one page that needs no network and runs no script.
import { attentionSections } from './attention';
import { evidenceSections } from './evidence';
import { graphPicture } from './graph';
import { type Section, sectionsText } from './markup';
import type { Report } from './model';
import { htmlText, markdown, PAGE_WIDTH } from './svg';
import { timelinePicture } from './timeline';

const STYLE = `
:root { color-scheme: light dark; --ink: #1d232b; --paper: #fff; --faint: #66707c; --rule: #d8dde3; --wash: #f4f6f8;
  --green: #1f8545; --blue: #2d6fd2; --violet: #9a62d6; --red: #cc3340; --amber: #a36a00; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e4e8ed; --paper: #14181d; --faint: #97a1ad; --rule: #39414b; --wash: #1e242b;
    --green: #4cc077; --blue: #5b9bf5; --violet: #b68ae8; --red: #f2707a; --amber: #dfa637; }
}
body { max-width: ${PAGE_WIDTH}px; margin: 2.5rem auto; padding: 0 1rem; color: var(--ink); background: var(--paper);
  font: 15px/1.55 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 1.7rem; line-height: 1.25; }
h2 { font-size: 1.15rem; margin: 1.8rem 0 .6rem; padding-bottom: .25rem; border-bottom: 1px solid var(--rule); }
ul { padding-left: 1.3rem; } li { margin: .2rem 0; } li:has(> ul) { margin-top: .7rem; }
code, svg text { font-family: ui-monospace, Menlo, "DejaVu Sans Mono", monospace; }
code { font-size: .85em; padding: .1em .3em; border-radius: 4px; background: var(--wash); }
pre { margin: .4rem 0; padding: .7rem; border-radius: 6px; background: var(--wash); white-space: pre-wrap; }
pre code { padding: 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem 1.6rem .25rem 0; border-bottom: 1px solid var(--rule); text-align: left; }
th, .legend { color: var(--faint); font-size: .85rem; }
figure { margin: 1rem 0; overflow-x: auto; }
svg text { font-size: 12px; fill: var(--ink); dominant-baseline: central; } svg .faint, marker { fill: var(--faint); }
.edge { fill: none; stroke: var(--faint); marker-end: url(#arrow); } .tick { stroke: var(--rule); }
.node rect { stroke: var(--tone, var(--faint)); fill: var(--tone, var(--faint)); fill-opacity: .12; }
.done { --tone: var(--green); } .active, .implement { --tone: var(--blue); } .blocked { --tone: var(--red); }
.ready { --tone: var(--amber); } .review { --tone: var(--violet); } .span { --tone: var(--rule); }
.cut rect { stroke-dasharray: 4 3; fill: none; } .cut text { fill: var(--faint); }
.implement, .review, .span { fill: var(--tone); background: var(--tone); }
.legend i { display: inline-block; width: .8em; height: .8em; margin: 0 .4em 0 1.2em; border-radius: 2px; }
.legend i:first-child { margin-left: 0; }
`;

const rendered = (sections: Section[]): string =>
  markdown.render(sectionsText(sections)).replace(/<li>\[ \] /g, '<li><input type="checkbox"> ');

export const htmlReport = (report: Report): string => `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${htmlText(report.run)}: ${report.state}</title>
<style>${STYLE}</style>
</head>
<body>
${rendered(attentionSections(report))}
<h2>Graph</h2>
${graphPicture(report.nodes)}
<h2>Timeline</h2>
${timelinePicture(report)}
${rendered(evidenceSections(report))}
</body>
</html>`;
