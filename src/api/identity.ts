import { userInfo } from 'node:os';
import { git, isRefusal } from '../git/git';
import type { Repository } from '../store/repository';
import { head } from '../text/excerpt';

/** A longer name is refused by the run. */
const MAX_LENGTH = 250;

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // In a container the user may have no name.
    return `uid ${process.getuid?.()}`;
  }
}

/** Who signs a decision: git's author, as `Name <email>`, or the system's user if git knows none. */
export const signerOf = ({ root }: Repository): Promise<string> =>
  git(root, ['var', 'GIT_AUTHOR_IDENT']).then(
    (ident) => head(ident.slice(0, ident.lastIndexOf('>') + 1), MAX_LENGTH),
    (error: unknown) => {
      if (isRefusal(error)) return userName();
      throw error;
    },
  );
