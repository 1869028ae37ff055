// The four providers' wire formats, as far as the agents need them.

/** What the model does next, in words that fit every agent. */
export type Move =
  | { write: string; content: string }
  | { read: string }
  | { run: string }
  | { report: object }
  | { say: string }
  | { skill: string };
export type Failure = 401 | 429 | 500 | 'no_credit' | { usageLimitUntil: number };

/** A prompt, or the result of a tool. */
export type Entry = { prompt: string } | { result: string };

interface Dialect {
  entries(body): Entry[];
  stream(move: Move, id: string, body): object[];
  refuse(failure: Failure): { status: number; headers?: object; error: object };
}

export const TOKENS = { input: 1000, output: 50 };

const textOf = (content): string =>
  typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join('\n');
const spoken = (move): string => move.say ?? JSON.stringify(move.report);
const seconds = (ms: number) => Math.ceil(ms / 1000);

/** A real model that is held to the schema gives every required field, which in a strict schema is every field. */
function complete(value, schema) {
  const shape = schema?.anyOf?.[0] ?? schema;
  if (Array.isArray(value)) return value.map((item) => complete(item, shape?.items));
  if (!shape?.properties || typeof value !== 'object' || value === null) return value;
  const fields = Object.entries(shape.properties)
    .filter(([key]) => key in value || shape.required?.includes(key))
    .map(([key, field]) => [key, complete(value[key] ?? null, field)]);
  return Object.fromEntries(fields);
}

const anthropic: Dialect = {
  entries: ({ messages }) =>
    messages
      .filter(({ role }) => role === 'user')
      .flatMap(({ content }) => (typeof content === 'string' ? [{ text: content }] : content))
      .filter((part) => !/^(<system-reminder>|Base directory for this skill)/.test(part.text ?? ''))
      .map((part) => (part.type === 'tool_result' ? { result: textOf(part.content) } : { prompt: part.text })),

  stream(move, id, { model, tools }) {
    const schema = tools.find(({ name }) => name === 'StructuredOutput')?.input_schema;
    const [name, input] =
      'write' in move
        ? ['Write', { file_path: move.write, content: move.content }]
        : 'run' in move
          ? ['Bash', { command: move.run }]
          : 'read' in move
            ? ['Read', { file_path: move.read }]
            : 'skill' in move
              ? ['Skill', move]
              : 'report' in move
                ? ['StructuredOutput', complete(move.report, schema)]
                : [];
    const block = name ? { type: 'tool_use', id: `toolu_${id}`, name, input: {} } : { type: 'text', text: '' };
    const delta = name
      ? { type: 'input_json_delta', partial_json: JSON.stringify(input) }
      : { type: 'text_delta', text: spoken(move) };
    const usage = { input_tokens: TOKENS.input, output_tokens: TOKENS.output };
    return [
      {
        type: 'message_start',
        message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage },
      },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: name ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' },
    ];
  },

  refuse(failure) {
    if (failure === 401) return { status: 401, error: { type: 'authentication_error', message: 'invalid x-api-key' } };
    if (failure === 500) return { status: 500, error: { type: 'api_error', message: 'Internal server error' } };
    if (failure === 'no_credit') {
      const message = 'Your credit balance is too low to access the Anthropic API.';
      return { status: 400, error: { type: 'invalid_request_error', message } };
    }
    const error = { type: 'rate_limit_error', message: 'Too many requests' };
    if (failure === 429) return { status: 429, error };
    const headers = {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': seconds(failure.usageLimitUntil),
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    };
    return { status: 429, headers, error };
  },
};

const refuseAsOpenAi: Dialect['refuse'] = (failure) => {
  if (failure === 401)
    return { status: 401, error: { code: 'invalid_api_key', message: 'Incorrect API key provided' } };
  if (failure === 429) return { status: 429, error: { code: 'rate_limit_exceeded', message: 'Rate limit reached' } };
  if (failure === 500) return { status: 500, error: { type: 'server_error', message: 'Internal server error' } };
  if (failure === 'no_credit') {
    const message = 'You exceeded your current quota, please check your plan and billing details.';
    return { status: 429, error: { type: 'insufficient_quota', code: 'insufficient_quota', message } };
  }
  const error = { type: 'usage_limit_reached', plan_type: 'plus', resets_at: seconds(failure.usageLimitUntil) };
  return { status: 429, error };
};

const patch = ({ write, content }): string =>
  [
    "apply_patch <<'END_OF_PATCH'",
    '*** Begin Patch',
    `*** Add File: ${write}`,
    ...content
      .replace(/\n$/, '')
      .split('\n')
      .map((line) => `+${line}`),
    '*** End Patch',
    'END_OF_PATCH',
  ].join('\n');

const responses: Dialect = {
  entries: ({ input }) =>
    input.flatMap((item): Entry[] => {
      if (item.type === 'function_call_output') return [{ result: textOf(item.output) }];
      return item.role === 'user' ? [{ prompt: textOf(item.content) }] : [];
    }),

  stream(move, id) {
    const cmd =
      'write' in move ? patch(move) : 'read' in move ? `cat '${move.read}'` : 'run' in move ? move.run : undefined;
    const item = cmd
      ? { type: 'function_call', call_id: `call_${id}`, name: 'exec_command', arguments: JSON.stringify({ cmd }) }
      : { type: 'message', role: 'assistant', id: `msg_${id}`, content: [{ type: 'output_text', text: spoken(move) }] };
    const usage = {
      input_tokens: TOKENS.input,
      output_tokens: TOKENS.output,
      total_tokens: TOKENS.input + TOKENS.output,
    };
    return [
      { type: 'response.created', response: { id } },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id, usage } },
    ];
  },

  refuse: refuseAsOpenAi,
};

const chat: Dialect = {
  entries: ({ messages }) =>
    messages.flatMap(({ role, content }): Entry[] =>
      role === 'tool' ? [{ result: textOf(content) }] : role === 'user' ? [{ prompt: textOf(content) }] : [],
    ),

  stream(move, id) {
    const [name, input] =
      'write' in move
        ? ['write', { filePath: move.write, content: move.content }]
        : 'run' in move
          ? ['bash', { command: move.run, description: 'A scripted command' }]
          : 'read' in move
            ? ['read', { filePath: move.read }]
            : [];
    const call = { index: 0, id: `call_${id}`, type: 'function', function: { name, arguments: JSON.stringify(input) } };
    const delta = { role: 'assistant', ...(name ? { tool_calls: [call] } : { content: spoken(move) }) };
    const usage = { prompt_tokens: TOKENS.input, completion_tokens: TOKENS.output };
    return [
      { id, choices: [{ index: 0, delta }] },
      { id, choices: [{ index: 0, delta: {}, finish_reason: name ? 'tool_calls' : 'stop' }], usage },
    ];
  },

  // opencode's five retries can't be turned off, and otherwise take over a minute.
  refuse: (failure) => ({ ...refuseAsOpenAi(failure), headers: { 'retry-after-ms': 1 } }),
};

const google: Dialect = {
  entries: ({ contents }) =>
    contents
      .filter(({ role }) => role === 'user')
      .flatMap(({ parts }) => parts)
      .map((part) =>
        part.functionResponse ? { result: JSON.stringify(part.functionResponse.response) } : { prompt: part.text },
      ),

  stream(move) {
    const part =
      'write' in move
        ? { functionCall: { name: 'write_file', args: { file_path: move.write, content: move.content } } }
        : 'run' in move
          ? { functionCall: { name: 'run_shell_command', args: { command: move.run } } }
          : 'read' in move
            ? { functionCall: { name: 'read_file', args: { file_path: move.read } } }
            : { text: spoken(move) };
    const usageMetadata = {
      promptTokenCount: TOKENS.input,
      candidatesTokenCount: TOKENS.output,
      totalTokenCount: TOKENS.input + TOKENS.output,
    };
    return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }], usageMetadata }];
  },

  refuse(failure) {
    const [code, status, message] =
      failure === 401
        ? [401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.']
        : failure === 500
          ? [500, 'INTERNAL', 'An internal error has occurred.']
          : [429, 'RESOURCE_EXHAUSTED', 'Resource has been exhausted.'];
    return { status: code, error: { code, status, message } };
  },
};

const BY_PATH: [RegExp, Dialect][] = [
  [/\/v1\/messages(\?|$)/, anthropic],
  [/\/responses$/, responses],
  [/\/chat\/completions$/, chat],
  [/:streamGenerateContent/, google],
];

export const dialectFor = (url: string): Dialect | undefined => BY_PATH.find(([path]) => path.test(url))?.[1];
