/** Why a plan cannot be imported, with the fix. `importPlan` adds the file's name. */
export class Unreadable extends Error {
  constructor(
    readonly line: number | undefined,
    message: string,
  ) {
    super(message);
  }
}
