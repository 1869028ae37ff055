// Flags that several commands take.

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
