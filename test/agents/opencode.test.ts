import { commonContract, useBench } from './support/contract';

const bench = useBench('opencode');
commonContract('opencode', bench, 'scripted/chosen');
