// Parsed flags that a command's declaration and its code both name.

export interface JsonFlag {
  json?: boolean;
}

export interface RunFlag extends JsonFlag {
  run?: string;
}

export interface WatchFlags extends JsonFlag {
  until?: 'gate';
  /** In ms. */
  timeout?: number;
}

export interface LogsFlags extends RunFlag {
  follow?: boolean;
  raw?: boolean;
}

export interface ReportFlags extends RunFlag {
  html?: boolean;
}
