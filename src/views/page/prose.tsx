// Text from agents, plans and people. Its lines and its code are kept, and nothing else in it is markup.
import type { ComponentChild, JSX } from 'preact';
import { printable } from '../../text/escape';

const FENCED = /^ *(`{3,})[^`\n]*\n([^]*?)\n *\1 *$/gm;
/** Code that holds backticks stands between pairs of them, with or without a space at each end. */
const CODE = /(?<!`)(?:`([^`\n]+)`|`` ?((?:[^`\n]|`(?!`))+?) ?``)(?!`)/;

export const Words = ({ text }: { text: string }): JSX.Element => (
  <>
    {printable(text)
      .split(CODE)
      .map((part, index) => (index % 3 === 0 ? part : part && <code>{part}</code>))}
  </>
);

export function Prose({ text }: { text: string }): JSX.Element {
  // `split` gives the words before a block, its fence and its code, in turn.
  const blocks = printable(text)
    .split(FENCED)
    .map((part, index): ComponentChild => {
      if (index % 3 === 2) return <pre>{part}</pre>;
      return (
        index % 3 === 0 &&
        part.trim() !== '' && (
          <p>
            <Words text={part.replace(/^\n+/, '').trimEnd()} />
          </p>
        )
      );
    });
  return <div class="prose">{blocks}</div>;
}
