import type { NodeStatus, Status } from '../policy/status';
import type { Screen } from './screen';

type Color = 'green' | 'cyan' | 'yellow' | 'red' | 'dim';

/** Each state has a mark as well as a colour, so that it can be told apart without one. */
export const NODE_STATES: Record<NodeStatus['state'], { mark: string; color: Color }> = {
  done: { mark: '✓', color: 'green' },
  active: { mark: '●', color: 'cyan' },
  blocked: { mark: '!', color: 'red' },
  ready: { mark: '○', color: 'yellow' },
  planned: { mark: '·', color: 'dim' },
  cut: { mark: '-', color: 'dim' },
};

const RUN_COLORS: Record<Status['state'], Color> = {
  running: 'cyan',
  waiting: 'yellow',
  paused: 'yellow',
  done: 'green',
  cancelled: 'red',
  failed: 'red',
};

export function nodeStateText(state: NodeStatus['state'], { colors }: Screen): string {
  const { mark, color } = NODE_STATES[state];
  return colors[color](`${mark} ${state}`);
}

export const runStateText = (state: Status['state'], { colors }: Screen): string => colors[RUN_COLORS[state]](state);
