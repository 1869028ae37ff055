// The package's API. The command line is built on the same functions.
export { startFrom } from './api/go-on';
export { replan, type ReplanOptions } from './api/replan';
export { type StartOptions, startRun } from './api/start';
export { activate, cancel, decide, revive, signal, type SignalOptions } from './api/steer';
export { startSync } from './api/sync';
export { isUserError, type UserError } from './errors';
export { analyse, type Analysis } from './graph/analysis';
export { type ParsedGraph, parseGraph, type Problem } from './graph/load';
export type { Graph, GraphNode } from './graph/model';
export type { Account } from './policy/account';
export type { Difference } from './policy/difference';
export type { Decision } from './policy/run/signals';
export { type GateStatus, hasEnded, type NodeStatus, type Status } from './policy/status';
export { loadGraph } from './services/graph-file';
export { followStatus, readAccount, readStatus } from './services/records';
export { openRepository, type Repository } from './services/repository';
export { listRuns, pickRun, type Run } from './services/runs';
