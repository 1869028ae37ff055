// What passes between the ACP adapter and its client, which is a program of its own.
import type { Access } from '../adapter';

/** The client's one argument, as JSON. The prompt is on its stdin. */
export interface ClientOptions {
  argv: string[];
  access: Access;
  readable: string[];
  sessionId?: string;
  /** Chosen through the session's options. */
  model?: string;
}

/** A line of the client's stdout. */
export type ClientEvent =
  | { type: 'session'; id: string }
  /** Text as the agent streams it, gathered into whole lines. */
  | { type: 'text'; text: string }
  | { type: 'tool'; kind: string; title: string; paths: string[] }
  | { type: 'tool_failed'; output: string }
  | { type: 'refused'; title: string }
  /** A sign of life while the model thinks or a tool runs. */
  | { type: 'progress' }
  /** The total for the whole session. */
  | { type: 'cost'; usd: number }
  | { type: 'stopped'; reason: string; tokens?: number }
  | { type: 'failed'; stage: Stage; message: string; code?: number };

export type Stage = 'spawn' | 'initialize' | 'load' | 'session' | 'prompt';
