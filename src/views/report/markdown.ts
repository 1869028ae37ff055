import { attentionSections } from './attention';
import { evidenceSections } from './evidence';
import { code, type Section, sectionsText } from './markup';
import type { Report } from './model';

/** GitHub refuses a pull request whose body has more than 65,536 characters. */
const LONGEST_BODY = 65_000;

export const markdownReport = (report: Report): string =>
  fitted(report, [...attentionSections(report), ...evidenceSections(report)], LONGEST_BODY);

export function fitted(report: Report, sections: Section[], longest: number): string {
  const whole = code(`execgraph report --html --run ${report.run}`);
  let text = sectionsText(sections);
  let most = Math.max(...sections.flatMap(({ blocks }) => blocks.map(({ lines }) => lines.length)));
  while (text.length > longest && most > 1) {
    most = Math.floor(most * 0.8);
    text = `${sectionsText(sections, most)}\n\nLong lists are cut short to fit a pull request. ${whole} has them whole.`;
  }
  return text;
}
