// The package's API. The command line is built on the same functions.
export { startFrom, startSync } from './api/go-on';
export { replan, type ReplanOptions } from './api/replan';
export { type StartOptions, startRun } from './api/start';
export { activate, cancel, decide, revive, signal, type SignalOptions } from './api/steer';
export { isUserError, type UserError } from './errors';
export { analyse, type Analysis } from './graph/analysis';
export { parseGraph } from './graph/load';
export type { Graph, GraphNode } from './graph/model';
export type { Account } from './policy/account';
export type { Decision } from './policy/run/signals';
export { type GateStatus, hasEnded, type NodeStatus, type Status } from './policy/status';
export { loadGraph } from './services/graph-file';
export { followStatus, readAccount, readStatus } from './services/records';
export { openRepository, type Repository } from './services/repository';
export { listRuns, pickRun, type Run } from './services/runs';
