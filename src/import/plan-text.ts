import { type Markdown, parseMarkdown } from './markdown';

/** A plan's normalised text. It is parsed as Markdown on first use. */
export class PlanText {
  readonly text: string;
  #markdown?: Markdown;

  constructor(
    text: string,
    readonly path = '',
  ) {
    this.text = text
      .replace(/^\ufeff/, '')
      .replace(/\r\n?/g, '\n')
      // A plan copied from a terminal has colour codes, which would hide a heading or a bullet.
      // eslint-disable-next-line no-control-regex
      .replace(/\x1b\[[\d;]{0,20}m/g, '')
      .replace(/[\u00a0\u202f]/g, ' ')
      .normalize();
  }

  get isJson(): boolean {
    return /^\s*(?:\[\s*)?\{/.test(this.text);
  }

  get markdown(): Markdown {
    return (this.#markdown ??= parseMarkdown(this.isJson ? '' : this.text));
  }
}
