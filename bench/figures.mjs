// Timing, averages and number formats.

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
export const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

/** How many seconds the work takes. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export async function medianOf(count, measure) {
  const values = [];
  while (values.length < count) values.push(await measure());
  return median(values);
}

export const s = (seconds) => `${seconds.toFixed(2)} s`;
export const ms = (seconds) => `${Math.round(seconds * 1000)} ms`;
export const times = (ratio) => `${ratio.toFixed(2)}×`;
