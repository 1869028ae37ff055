/** A warning about something that was not understood or was left out. Lines count from 1. */
export interface Note {
  line: number;
  text: string;
}

export type AddNote = (line: number, text: string) => void;
