// Any agent that speaks the Agent Client Protocol. The job is our client, which holds the agent's pipes.
import { packageFile } from '../../os/paths';
import type { AgentFailure } from '../../policy/endings';
import { type Adapter, type Launch, type LaunchRequest, type Output, type Reading, SILENCE_MS } from '../adapter';
import { providerFailure } from '../failures';
import { does, says } from '../narration';
import type { ClientEvent, ClientOptions } from './events';
import { EDITING_KINDS } from './permissions';

const AUTH_REQUIRED = -32000;
/** Text past this length can't be a report, so it is dropped. */
const MESSAGE_LIMIT = 2 * 1024 * 1024;

export const acp: Adapter = {
  capabilities: { resumes: true, reportsUsd: false, reportsTokens: false },
  silenceMs: SILENCE_MS,
  launch: launchClient,
  read,
  narrate: (event) => narrate(event as ClientEvent),
};

export function launchClient(request: LaunchRequest, flags: string[] = []): Launch {
  const { command, args, access, model, readable, conversationId, prompt, schema } = request;
  const options: ClientOptions = {
    argv: [...command, ...flags, ...args],
    access,
    readable,
    sessionId: conversationId,
    model,
  };
  return {
    argv: [process.execPath, packageFile('dist/acp-client.js'), JSON.stringify(options)],
    stdin: `Carry out the task below, then report as its last lines say.\n\n${prompt}\n\nYour final message must be your report: one JSON object and nothing else, in this schema:\n${schema}\n`,
  };
}

async function read({ events, stderr }: Output): Promise<Reading> {
  const reading: Reading = {};
  for await (const event of events as AsyncIterable<ClientEvent>) {
    switch (event.type) {
      case 'session':
        reading.conversationId = event.id;
        break;
      case 'text':
        if ((reading.report ??= '').length < MESSAGE_LIMIT) reading.report += event.text;
        break;
      case 'tool':
        reading.report = undefined;
        break;
      case 'cost':
        reading.total = { usd: event.usd };
        break;
      case 'stopped':
        reading.spent = { tokens: event.tokens };
        if (event.reason !== 'end_turn')
          reading.failure = { kind: 'died', detail: `The agent stopped: ${event.reason}.` };
        break;
      case 'failed':
        reading.failure = failureOf(event, stderr);
        // With a code, the agent itself said that its turn failed, so its text so far is not a report.
        if (event.code !== undefined) reading.report = undefined;
        reading.unresumable = event.stage === 'load';
        break;
      default:
    }
  }
  return reading;
}

function failureOf({ stage, message, code }: Extract<ClientEvent, { type: 'failed' }>, stderr: string): AgentFailure {
  if (stage === 'spawn') return { kind: 'no_program', detail: `The agent could not be started: ${message}` };
  if (code === undefined) return { kind: 'died', detail: `${message} ${lastLines(stderr)}`.trim() };
  if (code === AUTH_REQUIRED) return { kind: 'no_login', detail: message };
  // Some agents pass on the provider's HTTP status as the error's code.
  return providerFailure(message, code > 0 ? code : undefined);
}

/** Whole lines, since half a secret would not be redacted. */
const lastLines = (text: string): string => text.trim().split('\n').slice(-5).join('\n');

function narrate(event: ClientEvent): string[] {
  switch (event.type) {
    case 'text':
      return says(event.text);
    case 'tool': {
      const subject = event.paths.join(', ') || event.title;
      if (event.kind === 'execute') return does('runs', event.title);
      if (event.kind === 'read') return does('reads', subject);
      return EDITING_KINDS.includes(event.kind) ? does('edits', subject) : does('uses', event.title);
    }
    case 'tool_failed':
      return does('error', event.output);
    case 'refused':
      return does('error', `refused, as this call may only read there: ${event.title}`);
    case 'stopped':
      return does('ends', event.reason);
    case 'failed':
      return does('error', event.message);
    default:
      return [];
  }
}
