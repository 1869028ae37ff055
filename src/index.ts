// The package's API. The command line is built on the same functions.
export { startFrom } from './api/start-from';
export { draftGraph, type DraftOptions } from './api/planner/draft';
export { refineGraph, type RefineOptions } from './api/planner/refine';
export { followup, type FollowupOptions } from './api/followup';
export { decideProposal, stopFollowing } from './api/pull/follow';
export { withPull } from './api/pull/line';
export { type PullOptions, pullRequest } from './api/pull/pull-request';
export { type RedoOptions, startRedo } from './api/redo';
export { replan, type ReplanOptions } from './api/replan';
export {
  followStatus,
  listRuns,
  openRepository,
  pickRun,
  readAccount,
  readStatus,
  type Repository,
  type Run,
} from './api/runs';
export { type StartOptions, startRun } from './api/start';
export { activate, cancel, decide, revive, signal, type SignalOptions } from './api/steer';
export { startSync } from './api/sync';
export { tell } from './api/tell';
export { verify, type VerifyOptions } from './api/verify';
export { isUserError, type UserError } from './errors';
export { analyse, type Analysis } from './graph/analysis';
export { type ParsedGraph, parseGraph, type Problem } from './graph/load';
export type { Graph, GraphNode } from './graph/model';
export type { Account } from './policy/account';
export type { Difference } from './policy/difference';
export type { Drafted, Refined } from './policy/planner/results';
export type { Decision } from './policy/run/signals';
export { type GateStatus, hasEnded, type NodeStatus, type Status } from './policy/status';
export type { Verification, VerifiedCommit } from './policy/verification';
export { loadGraph } from './api/graph-file';
