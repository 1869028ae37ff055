// The shapes of graph that the rows run. Dependencies always come before their dependents.

export const node = (id, seconds, after = []) => ({ id, seconds, after });

export const wide = (count, seconds) => Array.from({ length: count }, (_, index) => node(`n${index}`, seconds));

export const chain = (count, seconds) =>
  wide(count, seconds).map((one, index) => ({ ...one, after: index === 0 ? [] : [`n${index - 1}`] }));

/** The Park-Miller generator, so that a seed gives the same graph everywhere. */
function randomFrom(seed) {
  let state = seed * 1_000_003;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/**
 * A graph shaped like a Task Master plan: each node but the first depends on one to three of the ten before it.
 * Durations are log-normal, and scaled so that they average `meanSeconds`.
 */
export function plan(count, meanSeconds) {
  const random = randomFrom(count);
  const normal = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  const weights = Array.from({ length: count }, () => Math.exp(0.7 * normal()));
  const scale = (meanSeconds * count) / weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight, index) => {
    const earlier = () => `n${index - 1 - Math.floor(random() * Math.min(index, 10))}`;
    const after = index === 0 ? [] : Array.from({ length: 1 + Math.floor(random() ** 2 * 3) }, earlier);
    return node(`n${index}`, Number((weight * scale).toFixed(1)), [...new Set(after)]);
  });
}
