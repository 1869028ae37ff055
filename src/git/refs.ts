// Everything that a run keeps under refs/execgraph/runs/<run>/.
export { readDocument, storeDocument, storeIfNewer } from './documents';
export { ensureCommits, sharedId } from './remote';
export { createRun, deleteRun, listRunIds } from './runs';
export { branchLags, moveTip, readTip, type TipMove } from './tip';
export { landedBetween } from './trailers';
export { dropWork, listWork, moveWork, saveWork } from './work';
