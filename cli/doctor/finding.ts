export interface Finding {
  check: string;
  ok: boolean;
  detail: string;
}

/** Adds a finding, and says whether it was good. `look` returns what it found, or throws what is wrong. */
export type Check = (name: string, look: () => string | Promise<string>) => Promise<boolean>;
