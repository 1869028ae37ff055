import type { Forecast } from '../policy/forecast';
import { plural } from '../text/excerpt';
import { dollarsText, elapsedText, tokensText } from './words';

/** Empty if there is nothing to go by. */
export function estimateText({ ms, usd, tokens, basis }: Forecast): string {
  const cost = usd !== null ? dollarsText(usd) : tokens !== null ? tokensText(tokens) : undefined;
  if (ms === null) return '';
  const from = `${plural(basis.nodes, 'finished node')} of ${plural(basis.runs, 'run')} here${basis.priced && cost ? `, ${basis.priced} with a known cost` : ''}`;
  return `about ${elapsedText(ms)} of work${cost ? ` and ${cost}` : ', at an unknown cost'}, going by ${from}`;
}

export function restText(forecast: Forecast): string {
  const [least, most] = forecast.agent_calls;
  const calls = most > least ? `${least} to ${most} agent calls` : plural(most, 'agent call');
  const estimate = estimateText(forecast);
  return `Left: ${plural(forecast.nodes, 'node')}, ${calls}${estimate && `; ${estimate}`}.`;
}
