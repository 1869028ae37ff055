import type { AgentFailure } from '../policy/endings';

// In order: an account with no credit is often refused with 429, the status of a rate limit.
const PATTERNS = [
  ['no_credit', /\b402\b|insufficient.(quota|credit|balance|funds)|credit balance|out of credits|spend cap/i],
  ['limit', /\b429\b|rate.?limit|usage.limit|too many requests|resource.exhausted|exhausted your|quota/i],
  [
    'no_login',
    /\b40[13]\b|unauthori[sz]ed|unauthenticated|authenticat|api.?key|not logged in|(log|sign) in again|missing environment variable/i,
  ],
  [
    'outage',
    /\b5(00|02|03|04|29)\b|overloaded|high demand|at capacity|server.error|unavailable|stream disconnected|error sending request|fetch failed|connection (error|failed|refused|reset)|(cannot|unable to) connect|ECONN|ENOTFOUND|ETIMEDOUT|EAI_AGAIN/i,
  ],
] as const;

/**
 * Classifies a failed model request, by its HTTP status where the agent passes that on, else by its message. Give it
 * only an agent's own error, never what a model or a tool wrote: a task may well be about rate limits.
 */
export function providerFailure(detail: string, status?: number): AgentFailure {
  // A port or a request's id can look like a status.
  const words = detail.replace(/https?:\/\/\S+|request.id: \S+/gi, '');
  const matched = PATTERNS.find(([, pattern]) => pattern.test(words))?.[0];
  if (matched === 'no_credit' || status === 402) return { kind: 'no_credit', detail };
  if (status === 401 || status === 403) return { kind: 'no_login', detail };
  if (status === 429) return { kind: 'limit', detail };
  if (status !== undefined && status >= 500) return { kind: 'outage', detail };
  return { kind: matched ?? 'died', detail };
}
