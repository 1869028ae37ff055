// Which documents go with an approved plan. Only prose and contracts are taken, so that a plan which names `.env` or a
// key file does not bring it into the run's records.

/** A plan with such a name is one of several documents about one feature. Any other may lie among unrelated plans. */
const PART_OF_A_SET = /^((implementation_|fix_)?plan|tasks?|todo)\.(md|json)$/i;
const SPEC = /^(spec|plan|research|data-model|quickstart|requirements|design|proposal|prd|bugfix)\.md$/i;
const FOLDER_OF_SPECS = /^(contracts|specs)$/i;
const IN_FOLDER_OF_SPECS = /\.(md|ya?ml|json|graphql|proto)$/i;
const PROSE = /\.(mdx?|rst|adoc)$|(^|\/)[^/]*prd[^/]*\.txt$/i;

export const isPartOfSet = (name: string): boolean => PART_OF_A_SET.test(name);
export const isSpec = (name: string): boolean => SPEC.test(name);
export const isFolderOfSpecs = (name: string): boolean => FOLDER_OF_SPECS.test(name);
export const isContract = (name: string): boolean => IN_FOLDER_OF_SPECS.test(name);

/** The words of a text that may be paths of documents. */
export function documentsNamedIn(text: string): string[] {
  const words = text.match(/[\p{L}\p{N}_.+/-]+/gu) ?? [];
  const paths = words.map((word) => word.replace(/(?<!\.)\.+$/, '').replace(/^\//, ''));
  return [...new Set(paths.filter((path) => path.length <= 300 && PROSE.test(path)))];
}
