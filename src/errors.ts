/** The exit codes of the command line. */
export const EXIT = { ok: 0, failed: 1, badInput: 2, waiting: 3 } as const;

/** A failure that the user can act on. It is shown as it is, with no stack trace, so its message includes the fix. */
export class UserError extends Error {
  override readonly name = 'UserError';

  constructor(
    readonly kind: 'badInput' | 'failed',
    message: string,
  ) {
    super(message);
  }
}

export const badInput = (message: string): UserError => new UserError('badInput', message);
export const failed = (message: string): UserError => new UserError('failed', message);

// `instanceof` fails across realms, such as the workflow sandbox's and Jest's, so these check properties.
const field = (error: unknown, name: string): unknown =>
  typeof error === 'object' && error !== null ? (error as Record<string, unknown>)[name] : undefined;

export const isUserError = (error: unknown): error is UserError => field(error, 'name') === 'UserError';

export const isAbort = (error: unknown): boolean => field(error, 'name') === 'AbortError';

export function messageOf(error: unknown): string {
  const message = field(error, 'message');
  return typeof message === 'string' ? message : String(error);
}

/** Whether a system call failed with one of these codes, such as `ENOENT`. */
export const hasCode = (error: unknown, ...codes: string[]): boolean => codes.includes(field(error, 'code') as string);
