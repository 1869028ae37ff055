import { commonContract, useBench } from './support/contract';

// Only its Linux builds are pinned.
(process.platform === 'linux' ? describe : describe.skip)('opencode', () => {
  commonContract('opencode', useBench('opencode'), 'scripted/chosen');
});
