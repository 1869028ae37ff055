// Syntax colours for lines of a diff, as elements, so that no text is ever read as markup.
import { common, createLowlight } from 'lowlight';
import type { ComponentChild } from 'preact';

/** Minified code takes long, and gains nothing. */
const LONGEST = 40_000;

type Lowlight = ReturnType<typeof createLowlight>;
/** Made at its first use, since most pages have no diff. */
let made: Lowlight | undefined;

type Piece = ReturnType<Lowlight['highlight']>['children'][number];

/** The lines are read together, since a comment or a string may span several. */
export function highlighted(file: string, lines: string[]): ComponentChild[] {
  const lowlight = (made ??= createLowlight(common));
  const language = file.toLowerCase().split(/[./]/).at(-1) ?? '';
  const text = lines.join('\n');
  if (
    text.length > LONGEST ||
    !/^[a-z\d+]+$/.test(language) ||
    language in Object.prototype ||
    !lowlight.registered(language)
  )
    return lines;
  const coloured: ComponentChild[][] = [[]];
  const add = (piece: Piece, name?: string): void => {
    if (piece.type === 'element')
      for (const child of piece.children) add(child, (piece.properties.className as string[])[0]);
    if (piece.type !== 'text') return;
    piece.value.split('\n').forEach((part, index) => {
      if (index > 0) coloured.push([]);
      coloured.at(-1)!.push(name ? <span class={name}>{part}</span> : part);
    });
  };
  for (const piece of lowlight.highlight(language, text).children) add(piece);
  return coloured;
}
