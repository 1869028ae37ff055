// Telling a node's implementer, or every agent, something while the run is open.
import { badInput } from '../errors';
import { MAX_TEXT, type Payloads } from '../policy/run/signals';
import type { Status } from '../policy/status';
import { nodeNamed } from '../policy/targets';
import type { Run } from '../store/runs';
import { openStatus, signal, type SignalOptions } from './steer';

/** Returns once the run has recorded the message. It throws if no agent could still get it. */
export async function tell(run: Run, message: Payloads['tell'], options?: SignalOptions): Promise<Status> {
  if (!message.text.trim()) throw badInput('The text is empty.');
  if (message.text.length > MAX_TEXT)
    throw badInput(`The text is longer than the limit of ${MAX_TEXT} characters. Put it in a file, and name that.`);
  if ('node' in message) nodeNamed(await openStatus(run), message.node);
  return signal(run, 'tell', message, options);
}
