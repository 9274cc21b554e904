import type { Service } from '../../../shared/support/loop.ts';
import type { BdPace } from './bd/pace.ts';
import type { Feature } from './bd/versions.ts';

/** What a call's time depends on, so that the next such call can be sized from it. A whole listing counts as one id. */
export interface Workload {
  kind: 'update' | 'close' | 'show' | 'list';
  ids: number;
}

export interface BdCall {
  args: readonly string[];
  actor?: string;
  stdin?: string;
  /** The contents of temporary files. Where an argument ends in `\0N`, that is replaced by the path of file N. */
  files?: readonly string[];
  /** For a call whose time grows with the ledger: how many times the usual deadline it may take. */
  deadlineFactor?: number;
  workload?: Workload;
  /** Runs it as the user would, in their folder and with only their settings, and so perhaps on another ledger. */
  asUser?: boolean;
}

export interface BdResult {
  status: number;
  stdout: string;
  stderr: string;
}

export interface Timing {
  calls: number;
  totalMs: number;
  longestMs: number;
}

/** The program that owns the ledger, which is bd. Others can write through it without Rouse's knowing. */
export interface Upstream {
  readonly path: string;
  /** The program's version, which is known once the lock has been taken for the first time. */
  readonly version: string | undefined;
  /** How often this process has run it. */
  readonly calls: number;
  /** The same by command, with the time that they took. */
  readonly timings: ReadonlyMap<string, Timing>;
  readonly pace: BdPace;
  /** When the beads that are not closed were last listed, on the monotonic clock, and how long that took. */
  readonly listing: { at: number; ms: number };

  supports(feature: Feature): boolean;
  /**
   * Calls `onHint` at a sign that someone else has written, with the bead's id if it is new. Many writes leave
   * no sign.
   */
  watch(onHint: (newId?: string) => void): Service;

  // The caller must hold the lock for the methods below.
  call(call: BdCall): Promise<BdResult>;
  /** Runs it on the user's own terminal, and returns its exit status. */
  interactive(args: readonly string[]): Promise<number>;
}
