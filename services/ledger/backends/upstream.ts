import type { Service } from '../../../shared/support/loop.ts';

export interface BdCall {
  args: readonly string[];
  actor?: string;
  stdin?: string;
  /** The contents of files to pass. An argument that ends in `\0N` gets the path of the Nth there. */
  files?: readonly string[];
  /** For a call whose time grows with the ledger: how many times the usual deadline it may take. */
  deadlineFactor?: number;
}

export interface BdResult {
  status: number;
  stdout: string;
  stderr: string;
}

/** The program that owns a ledger which the view only mirrors, and which others may write unseen. */
export interface Upstream {
  readonly path: string;
  /** Known once the lock has been taken for the first time. */
  readonly version: string | undefined;
  /** How often this process has run it. */
  readonly calls: number;
  /** When the beads that are not closed were last listed, on the monotonic clock, and how long that took. */
  readonly listing: { at: number; ms: number };

  /** Tells of signs that someone else has written, with the bead's id if it is a new one. Many writes leave none. */
  watch(onHint: (newId?: string) => void): Service;

  // For these the caller holds the lock.
  call(call: BdCall): Promise<BdResult>;
  /** Runs it on the user's own terminal, and returns its exit status. */
  interactive(args: readonly string[]): Promise<number>;
  /** Keeps claims from lapsing, where they can. */
  renewClaims(claims: readonly { id: string; actor: string }[]): Promise<void>;
}
