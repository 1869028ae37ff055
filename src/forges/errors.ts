// Why a forge did not do what was asked.
import { isUserError } from '../errors';

export type ForgeProblem =
  | { kind: 'no_client' | 'no_login' | 'forbidden' | 'not_found' | 'refused' }
  /** It may work later. `until` is in ms since the epoch. */
  | { kind: 'rate_limit'; until: number }
  | { kind: 'unavailable' };

/** Its message has the fix and never a token, so it is shown as any other `UserError` is. */
export class ForgeError extends Error {
  override readonly name = 'UserError';
  readonly kind = 'failed';

  constructor(
    readonly problem: ForgeProblem,
    message: string,
  ) {
    super(message);
  }
}

export const isForgeError = (error: unknown): error is ForgeError => isUserError(error) && 'problem' in error;

/** Asking again would give the same answer. */
export const isRefusedByForge = (error: unknown): error is ForgeError =>
  isForgeError(error) && ['forbidden', 'not_found', 'refused'].includes(error.problem.kind);
