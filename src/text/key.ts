const PLAIN = /^[a-z0-9]+(?:[._-][a-z0-9]+)*$/;
const MAX_PLAIN = 48;
const MAX_SLUG = 32;

/** FNV-1a, 64 bits. */
function hash(text: string): string {
  let value = 0xcbf29ce484222325n;
  for (let index = 0; index < text.length; index++) {
    value = BigInt.asUintN(64, (value ^ BigInt(text.charCodeAt(index))) * 0x100000001b3n);
  }
  return value.toString(36);
}

/**
 * An id as a file name, a ref component or part of a workflow id. A plain id stays as it is. Any other gets a hash
 * after `--`, which no plain id holds, so keys differ even where letter case is ignored.
 */
export function safeKey(id: string): string {
  if (id.length <= MAX_PLAIN && PLAIN.test(id) && !id.endsWith('.lock')) return id;
  const slug = id
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, MAX_SLUG)
    .replace(/^-|-$/g, '');
  return `${slug || 'id'}--${hash(id)}`;
}
