import type { Heading, Markdown, MdBlock } from './markdown';
import type { Group, PlanTask } from './plan';
import { plainText, slug, withoutProgress } from './prose';

const PHASE =
  /^[^\p{L}]{0,8}(phase|chunk|stage|part|milestone|epic|fase|阶段|フェーズ) ?(\d+(?:\.\d+)?[a-z]?\b|[a-z]\b)/iu;

export const isPhase = (heading: Heading): boolean => PHASE.test(heading.text);

/** Finds a task's headings and phase: the nearest heading like "Phase 2", else the outermost that `counts`. */
export function phaseFinder(
  { title }: Markdown,
  counts: (heading: Heading) => boolean = () => true,
): (block: MdBlock) => Pick<PlanTask, 'group' | 'headings'> {
  const groups = new Map<Heading, Group>();
  const textOf = (heading: Heading): string => withoutProgress(plainText(heading.text));
  return (block) => {
    const above = block.under.filter(
      (heading) => heading !== title && counts(heading) && !/^(implementation )?tasks$/i.test(heading.text),
    );
    const phase = above.findLast(isPhase) ?? above[0];
    if (phase && !groups.has(phase)) {
      const numbered = PHASE.exec(phase.text);
      const id = numbered ? `${numbered[1]}-${numbered[2]}`.toLowerCase() : slug(textOf(phase));
      groups.set(phase, { id, title: textOf(phase), line: phase.line });
    }
    return { group: phase && groups.get(phase), headings: above.map(textOf) };
  };
}
