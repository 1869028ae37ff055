// What a trial start of a sandbox means for the user.
import type { Diagnosis } from '../diagnosis';

export type SandboxTrial =
  | { kind: 'works'; program: string; hasOverlays: boolean }
  | { kind: 'unsupported'; system: string }
  | { kind: 'missing' }
  /** `hasAppArmor`: Ubuntu's rule against user namespaces is in force. */
  | { kind: 'fails'; program: string; error: string; hasAppArmor: boolean };

const PACKAGED = '/usr/bin/bwrap';
const PROFILE = 'bwrap-userns-restrict';
const LOAD_PROFILE =
  `sudo apt install apparmor-profiles && sudo ln -s /usr/share/apparmor/extra-profiles/${PROFILE} /etc/apparmor.d/ && ` +
  `sudo apparmor_parser -r /etc/apparmor.d/${PROFILE}`;

function fixFor({ program, hasAppArmor }: Extract<SandboxTrial, { kind: 'fails' }>): string {
  if (!hasAppArmor)
    return 'Allow user namespaces: `sysctl user.max_user_namespaces` must be above 0. In a container, its seccomp and AppArmor profiles must allow them too.';
  const other = program === PACKAGED ? '' : ` It covers only ${PACKAGED}, so put that first on PATH.`;
  return `Ubuntu's AppArmor stops bubblewrap until its profile is loaded: \`${LOAD_PROFILE}\`.${other}`;
}

export function diagnosisOfTrial(trial: SandboxTrial, isAskedFor: boolean): Diagnosis {
  const [subject, level] = ['sandbox', isAskedFor ? 'failure' : 'warning'] as const;
  switch (trial.kind) {
    case 'works': {
      const caches = trial.hasOverlays ? '' : ' Package caches start empty in it, since overlays need bubblewrap 0.10.';
      const use = isAskedFor ? '' : ' Use it with --sandbox.';
      return { subject, level: 'ok', detail: `${trial.program} starts one.${caches}${use}` };
    }
    case 'unsupported': {
      const detail = `It needs Linux, and this is ${trial.system === 'darwin' ? 'macOS' : trial.system}.`;
      const fix = 'Run in a Linux machine or container, or leave out --sandbox and the `sandbox` key.';
      return isAskedFor ? { subject, level, detail, fix } : { subject, level: 'ok', detail: `Not in use. ${detail}` };
    }
    case 'missing':
      return {
        ...{ subject, level, detail: 'bubblewrap (bwrap) is not on PATH.' },
        fix: 'Install it, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`.',
      };
    case 'fails':
      return { subject, level, detail: `${trial.program} is there, but ${trial.error}`, fix: fixFor(trial) };
  }
}
