export { nodeWorkflow as node } from './node';
export { phaseWorkflow as phase } from './phase';
export { runWorkflow as run } from './run';
export { pullRequestWorkflow as pullRequest } from './pull-request';
