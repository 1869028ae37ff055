/** How a call to an agent ended, in the same terms for every agent. */
export type CallEnding<Report> = { kind: 'finished'; report: Report } | AgentFailure;

export type AgentFailure =
  | {
      /** `lost`: the job vanished with no exit status, as in a reboot. `over_budget`: it stopped at its cap. */
      kind:
        | 'died'
        | 'timed_out'
        | 'silent'
        | 'invalid_report'
        | 'lost'
        | 'outage'
        | 'no_login'
        | 'no_credit'
        | 'no_program'
        | 'writes_denied'
        | 'setup_failed'
        | 'over_budget';
      detail: string;
    }
  | { kind: 'limit'; detail: string; /** In ms since the epoch. */ resetsAt?: number };

/** What one call used. Null is unknown, never zero. */
export interface Usage {
  usd: number | null;
  tokens: number | null;
}

/** An agent's conversation, for a later call to resume. */
export interface Conversation {
  id: string;
  /** The totals that the agent last reported, since some agents count across resumes. */
  total: Usage;
}
