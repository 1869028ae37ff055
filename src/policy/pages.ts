// The addresses of the served pages. They are fragments, so that any id is safe in them and none reaches a log.
import type { GateStatus } from './status';

export type Route =
  | { page: 'home' }
  | { page: 'run'; run: string }
  /** The node `run` stands for the run's own checks, review and whole change. */
  | { page: 'node'; run: string; node: string };

export const originAt = (port: number): string => `http://127.0.0.1:${port}`;

export const HOME = '#/';
export const runLink = (run: string): string => `#/runs/${encodeURIComponent(run)}`;
export const nodeLink = (run: string, node: string): string => `${runLink(run)}/${encodeURIComponent(node)}`;

/** The page that has a gate beside its evidence. */
export const gateLink = (run: string, { kind, node }: Pick<GateStatus, 'kind' | 'node'>): string =>
  ['activation', 'budget', 'proposal'].includes(kind) ? runLink(run) : nodeLink(run, node ?? 'run');

export function routeOf(fragment: string): Route {
  try {
    const [, run, node] = /^#\/runs\/([^/]+)(?:\/(.+))?/.exec(fragment) ?? [];
    if (run === undefined) return { page: 'home' };
    const ofRun = { run: decodeURIComponent(run) };
    return node === undefined ? { page: 'run', ...ofRun } : { page: 'node', ...ofRun, node: decodeURIComponent(node) };
  } catch {
    return { page: 'home' };
  }
}

/** Questions come first, since an agent waits on each, and activations last. */
export const urgencyOf = ({ kind }: Pick<GateStatus, 'kind'>): number =>
  kind === 'question' ? 0 : kind === 'activation' ? 2 : 1;
