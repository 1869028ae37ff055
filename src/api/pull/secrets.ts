import { credentialRedactor } from '../../jobs/known-credentials';
import { hideCredentials } from '../../scan/hide';
import { jobsDir, type Run } from '../../store/runs';
import { type Redact, replacer, namedSecretsIn } from '../../text/redact';

const USER_IN_ADDRESS = /(?<=:\/\/)[^\s/@]+@/g;

/** For all text that goes to a forge or comes from one. A CI log or git's error may hold a token. */
export function redactorFor(run: Run): Redact {
  const steps = [replacer(namedSecretsIn(process.env)), credentialRedactor(jobsDir(run)), hideCredentials];
  return (text) => steps.reduce((left, redact) => redact(left), text.replace(USER_IN_ADDRESS, ''));
}
