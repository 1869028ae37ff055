// The part of GitLab's REST API that execgraph uses, in OpenAPI's form. GitLab publishes its description in no package,
// so this one was written for these tests. It follows the code that GitLab generates its own from: lib/api/entities,
// and merge_requests.rb, discussions.rb and commit_statuses.rb in lib/api. The other routes follow doc/api.

const [string, integer, boolean] = [{ type: 'string' }, { type: 'integer' }, { type: 'boolean' }];
const nullable = (schema: object) => ({ ...schema, nullable: true });
const oneOf = (...values: string[]) => ({ type: 'string', enum: values });
const array = (items: object) => ({ type: 'array', items });
const object = (required: object, optional = {}) => ({
  type: 'object',
  properties: { ...required, ...optional },
  required: Object.keys(required),
});

const time = { type: 'string', format: 'date-time' };
const user = object({
  id: integer,
  username: string,
  name: string,
  state: string,
  avatar_url: nullable(string),
  web_url: string,
});
const title = { type: 'string', minLength: 1 };
const description = { type: 'string', maxLength: 1_048_576 };
const mergeRequest = object({
  id: integer,
  iid: integer,
  project_id: integer,
  title: string,
  description: nullable(string),
  state: oneOf('opened', 'closed', 'merged', 'locked'),
  draft: boolean,
  source_branch: string,
  target_branch: string,
  source_project_id: nullable(integer),
  target_project_id: integer,
  author: user,
  created_at: time,
  web_url: string,
});
const pipeline = object({ id: integer, project_id: integer, sha: string, ref: string, status: string, source: string });
/** A list leaves the pipeline out, as does a reply to someone who may not read pipelines. */
const wholeRequest = object(mergeRequest.properties, { head_pipeline: nullable(pipeline) });
const position = object(
  { base_sha: string, start_sha: string, head_sha: string, position_type: oneOf('text', 'image', 'file') },
  { old_path: string, new_path: string, old_line: nullable(integer), new_line: nullable(integer) },
);
const note = object(
  {
    id: integer,
    type: nullable(oneOf('DiscussionNote', 'DiffNote')),
    body: string,
    author: user,
    created_at: time,
    updated_at: time,
    system: boolean,
    noteable_id: integer,
    noteable_type: oneOf('MergeRequest'),
    resolvable: boolean,
  },
  { resolved: boolean, position },
);
const status = object({
  id: integer,
  sha: string,
  ref: nullable(string),
  name: string,
  status: oneOf(
    'created',
    'waiting_for_resource',
    'waiting_for_callback',
    'preparing',
    'scheduled',
    'pending',
    'running',
    'success',
    'failed',
    'canceling',
    'canceled',
    'skipped',
    'manual',
  ),
  allow_failure: boolean,
  pipeline_id: integer,
  description: nullable(string),
  target_url: nullable(string),
});
const reviewer = object({
  user,
  state: oneOf('unreviewed', 'review_started', 'reviewed', 'requested_changes', 'approved', 'unapproved'),
  created_at: time,
});
const failure = object({ message: {} });
const noteBody = object({ body: { type: 'string', minLength: 1, maxLength: 1_000_000 } });
const paging = { page: { type: 'integer', minimum: 1 }, per_page: { type: 'integer', minimum: 1, maximum: 100 } };

const PROJECT = '/api/v4/projects/{id}';
const REQUEST = `${PROJECT}/merge_requests/{merge_request_iid}`;
const IN_PATH = {
  id: string,
  merge_request_iid: integer,
  user_id: integer,
  job_id: integer,
  discussion_id: string,
  sha: string,
};

/** The replies by status. One that is null is plain text. */
const OPERATIONS: Record<string, { query?: object; body?: object; replies: Record<number, object | null> }> = {
  'get /api/v4/user': { replies: { 200: user } },
  'get /api/v4/users': { query: { username: string, ...paging }, replies: { 200: array(user) } },
  [`get ${PROJECT}`]: { replies: { 200: object({ id: integer, default_branch: string }) } },
  [`get ${PROJECT}/members/all/{user_id}`]: { replies: { 200: object({ ...user.properties, access_level: integer }) } },
  [`get ${PROJECT}/merge_requests`]: {
    query: { state: oneOf('all', 'opened', 'closed', 'locked', 'merged'), source_branch: string, ...paging },
    replies: { 200: array(mergeRequest) },
  },
  [`post ${PROJECT}/merge_requests`]: {
    body: object({ source_branch: string, target_branch: string, title }, { description }),
    replies: { 201: wholeRequest, 400: failure, 409: failure, 422: failure },
  },
  [`get ${REQUEST}`]: { replies: { 200: wholeRequest } },
  [`put ${REQUEST}`]: {
    body: { ...object({}, { target_branch: string, title, description }), minProperties: 1 },
    replies: { 200: wholeRequest },
  },
  [`get ${PROJECT}/repository/commits/{sha}`]: { replies: { 200: object({ id: string, parent_ids: array(string) }) } },
  [`get ${PROJECT}/repository/commits/{sha}/statuses`]: { query: paging, replies: { 200: array(status) } },
  [`get ${PROJECT}/jobs/{job_id}/trace`]: { replies: { 200: null } },
  // It declares no paging, but pages as the others do.
  [`get ${REQUEST}/reviewers`]: { query: paging, replies: { 200: array(reviewer) } },
  [`get ${REQUEST}/discussions`]: {
    query: paging,
    replies: { 200: array(object({ id: string, individual_note: boolean, notes: array(note) })) },
  },
  [`post ${REQUEST}/discussions/{discussion_id}/notes`]: { body: noteBody, replies: { 201: note } },
  [`get ${REQUEST}/notes`]: {
    query: { sort: oneOf('asc', 'desc'), order_by: oneOf('created_at', 'updated_at'), ...paging },
    replies: { 200: array(note) },
  },
  [`post ${REQUEST}/notes`]: { body: noteBody, replies: { 201: note } },
};

const json = (schema: object) => ({ content: { 'application/json': { schema } } });
const paths = {};
for (const [operation, { query, body, replies }] of Object.entries(OPERATIONS)) {
  const [method, path] = operation.split(' ');
  const inPath = Object.entries(IN_PATH).filter(([name]) => path.includes(`{${name}}`));
  (paths[path] ??= {})[method] = {
    parameters: [...inPath, ...Object.entries(query ?? {})].map(([name, schema]) => ({ name, schema })),
    requestBody: body && json(body),
    responses: Object.fromEntries(Object.entries(replies).map(([code, schema]) => [code, schema ? json(schema) : {}])),
  };
}

export const GITLAB_DESCRIPTION = { paths, components: { schemas: {} } };
