// Names that Temporal's histories hold, where the code has since found a plainer one. Open runs are replayed from
// those histories, so the stored name is still what is written and read. This is the only place that knows both.

/** Fields of payloads. Each name must mean one thing in every payload, since it is replaced wherever it is a key. */
const FIELDS = {
  callReason: 'brief',
  checksHash: 'guards',
  execution: 'stretch',
  executions: 'stretches',
  hostEpoch: 'moves',
  knownFailing: 'excused',
  wroteOthersFiles: 'trespassed',
};

const ACTIVITIES: Record<string, string> = { reloadWork: 'takeUp', stopAndSave: 'secure', stopAndRelease: 'setAside' };

export const storedActivityName = (name: string): string => ACTIVITIES[name] ?? name;

function keyRenamer(pairs: [from: string, to: string][]): (json: string) => string {
  const names = new Map(pairs);
  // Quotes inside a JSON string are escaped, so this matches keys only.
  const keys = `(?<=[{,]")(?:${[...names.keys()].join('|')})(?=":)`;
  return (json) => json.replace(new RegExp(keys, 'g'), (name) => names.get(name) ?? name);
}

/** Both take JSON with no spaces between its tokens, as `JSON.stringify` writes it. */
export const toStoredFields = keyRenamer(Object.entries(FIELDS));
export const fromStoredFields = keyRenamer(Object.entries(FIELDS).map(([name, stored]) => [stored, name]));
