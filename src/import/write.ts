// Writes graph files for people to read: with comments, and without empty keys.
import { Document, isMap, isScalar, isSeq, type Pair } from 'yaml';
import { printable } from '../text/escape';
import { oneLine } from '../text/excerpt';
import { type Proposals, WHOLE_TREE } from './toolchains';

/** In `comments`, each text goes above its key, and that of `''` above the whole section. */
export class GraphFile {
  readonly #document = new Document({ version: 1 });

  constructor(private readonly header: string[]) {}

  section(key: string, values: Record<string, unknown>, comments: Record<string, string> = {}): void {
    const pair = this.#pair(key, values, comments);
    if (isMap(pair.value) && pair.value.items.length > 0) this.#document.add(pair);
  }

  /** With what every new graph gets, and an older one lacks by default. */
  policy(values: Record<string, unknown>, comments: Record<string, string>): void {
    this.section(
      'execution_policy',
      { ...values, final_fix_rounds: 1 },
      { ...comments, final_fix_rounds: ABOUT_FINAL_FIX },
    );
  }

  nodes(nodes: { id: string; values: Record<string, unknown>; comment?: string }[], isChecked: boolean): void {
    const pair = this.#pair('nodes', {}, { '': isChecked ? undefined : HOW_TO_ADD_CHECKS });
    if (isMap(pair.value))
      pair.value.items = nodes.map((node, index) => this.#pair(node.id, node.values, { '': node.comment }, index > 0));
    this.#document.add(pair);
  }

  /** How workspaces are prepared and checked. `given` checks replace the proposed ones. */
  proposals({ setup, copy, checks, leftOut, awaited, commits, sandbox }: Proposals, given: string[]): void {
    if (sandbox) this.#document.add(Object.assign(this.#pair('sandbox', {}, { '': ABOUT_SANDBOX }), { value: true }));
    const buildsFromSource = setup.some(({ inputs }) => inputs.includes(WHOLE_TREE));
    this.section(
      'workspace',
      { setup, copy },
      {
        setup: buildsFromSource ? `${ABOUT_SETUP}\n${ABOUT_WHOLE_TREE}` : ABOUT_SETUP,
        copy: 'Proposed: ignored files that each workspace gets. They are never committed.',
      },
    );
    const proposed =
      awaited.length > 0
        ? `Proposed from the plan: each passes until there is something to test.`
        : 'Proposed from the repository.';
    this.section(
      'verification',
      { required_checks: given.length > 0 ? given : checks },
      {
        '': 'Whole-tree checks: they run on the base, and guard every landing.',
        required_checks: given.length > 0 ? '' : proposed + (leftOut ? aboutLeftOut(leftOut) : ''),
      },
    );
    this.section('commits', { ...commits }, ABOUT_COMMITS);
  }

  toString(): string {
    const body = this.#document.toString({ lineWidth: 0, blockQuote: 'literal', flowCollectionPadding: false });
    return `${this.header.map((line) => `# ${oneLine(printable(line))}\n`).join('')}${body}`;
  }

  #pair(
    key: string,
    values: Record<string, unknown>,
    comments: Record<string, string | undefined>,
    spaceBefore = true,
  ): Pair {
    const filled = Object.entries(values).filter(
      ([, value]) => value !== undefined && value !== '' && !(Array.isArray(value) && value.length === 0),
    );
    const pair = this.#document.createPair(key, Object.fromEntries(filled), { aliasDuplicateObjects: false });
    const annotate = ({ key: name }: Pair, comment: string | undefined): void => {
      if (isScalar(name) && comment) name.commentBefore = printable(comment).replace(/^/gm, ' ');
    };
    annotate(pair, comments['']);
    if (isScalar(pair.key)) pair.key.spaceBefore = spaceBefore;
    for (const item of isMap(pair.value) ? pair.value.items : []) {
      const name = String(item.key);
      annotate(item, comments[name]);
      if (isSeq(item.value))
        item.value.flow =
          name === 'depends_on' || name === 'assumed_order' || (name === 'files' && item.value.items.length === 1);
    }
    return pair;
  }
}

const ABOUT_SETUP =
  'Proposed: prepares each workspace. A step runs again when its inputs change, and is skipped while all are absent.';
const ABOUT_WHOLE_TREE = `An install that may build from the source has ${WHOLE_TREE} as its input, so it runs for every commit.`;

const ABOUT_SANDBOX =
  'Proposed: agents, checks and setup see only their workspace, the toolchains and the public internet. It needs Linux.';

const ABOUT_FINAL_FIX = 'What the final checks and review find is fixed once, unasked, before a person is asked.';

const ABOUT_COMMITS = {
  check: "Proposed from the repository's commit-msg hook or commitlint's config. It gets the message's file as $1.",
  signoff: 'Proposed: each commit gets Signed-off-by with your git identity.',
};

const aboutLeftOut = (commands: string[]): string =>
  `\nLeft out, since a check must not watch or edit files: ${commands.join(', ')}. A formatter can go under \`autofix\`.`;

const HOW_TO_ADD_CHECKS = `No whole-tree check is known, and a node needs a check before it can run. Add the command that tests this project:
verification:
  required_checks: [npm test]`;
