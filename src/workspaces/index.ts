// Workspaces: lease one, check a commit out, set it up, take snapshots, release it.
export { checkOut } from './check-out';
export { missingCopies } from './copies';
export { isNew, lease, leased, leases, release, removeAll } from './pool';
export { setUp } from './setup';
export { snapshot } from './snapshot';
export type { Pool, Workspace } from './workspace';
