/** Gets warnings and progress, a line at a time. */
export type Tell = (line: string) => void;
