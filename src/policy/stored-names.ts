// Names that Temporal's histories and saved results hold, where the code uses a plainer one. Open runs go on from
// those, so the stored name is still what is written and read.

/** Fields of payloads. Each name must mean one thing in every payload, since it is replaced wherever it is a key. */
const FIELDS = {
  callReason: 'brief',
  checksHash: 'guards',
  execution: 'stretch',
  executions: 'stretches',
  hostEpoch: 'moves',
  knownFailing: 'excused',
  needsCheckout: 'lay',
  wroteOthersFiles: 'trespassed',
};

const ACTIVITIES: Record<string, string> = { reloadWork: 'takeUp', stopAndSave: 'secure', stopAndRelease: 'setAside' };

export const storedActivityName = (name: string): string => ACTIVITIES[name] ?? name;

const TO_STORED = new Map(Object.entries(FIELDS));
const FROM_STORED = new Map(Object.entries(FIELDS).map(([name, stored]) => [stored, name]));
/** In JSON as `JSON.stringify` writes it. Quotes inside a string are escaped, so this matches keys only. */
const KEYS = `(?<=[{,]")(?:${[...TO_STORED.keys(), ...FROM_STORED.keys()].join('|')})(?=":)`;

export const toStoredFields = (json: string): string =>
  json.replace(new RegExp(KEYS, 'g'), (name) => {
    const stored = TO_STORED.get(name);
    if (stored) return stored;
    throw new Error(`No field may be called ${name}: it would be read back as ${FROM_STORED.get(name)}.`);
  });

export const fromStoredFields = (json: string): string =>
  json.replace(new RegExp(KEYS, 'g'), (name) => FROM_STORED.get(name) ?? name);
