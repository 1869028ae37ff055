import { parseMarkdown, type Markdown } from './markdown';

/** The text of a plan, the same however it was saved. It is parsed as Markdown only if a format asks. */
export class Source {
  readonly text: string;
  #markdown?: Markdown;

  constructor(text: string) {
    this.text = text
      .replace(/^\ufeff/, '')
      .replace(/\r\n?/g, '\n')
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
