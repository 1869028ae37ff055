import type { ComponentChild, JSX } from 'preact';

interface Props {
  headings: string[];
  rows: ComponentChild[][];
}

/** On a narrow page each row becomes a few lines, with a label on each cell. A column with no content is left out. */
export function Table({ headings, rows }: Props): JSX.Element {
  const used = [...headings.entries()].filter(([column]) => rows.some((row) => row[column]));
  return (
    <table>
      <thead>
        <tr>
          {used.map(([, heading]) => (
            <th scope="col">{heading}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>
            {used.map(([column, heading]) => (
              <td data-label={heading}>{row[column] || null}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
