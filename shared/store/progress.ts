import type { Bead } from '../domain/bead.ts';
import type { Claim } from '../domain/run.ts';
import { iso } from '../support/time.ts';
import type { Database } from './database.ts';

/** Why the fleet is leaving a bead alone for now. A `split` bead closes with its last child. A `landing` one is in a merge queue, and one in `conflict` waits for its turn to resolve that. */
export type Hold = 'backoff' | 'parked' | 'waiting' | 'split' | 'landing' | 'conflict';

/** What the fleet remembers of a bead between its runs. It is dropped when the bead closes. */
export interface Progress {
  beadId: string;
  attempts: number;
  handoffs: number;
  questions: number;
  hold?: Hold;
  /** Why it is parked, or the failure that it is backing off from. */
  reason?: string;
  /** When a backoff ends, in epoch ms. */
  dueAt?: number;
  lastFailure?: string;
  /** The claim that a waiting or landing bead is still under, or that split it. */
  claim?: Claim;
  /** The bead that puts its question to the `answeredBy` role. */
  questionBead?: string;
  /** The run whose files the next one starts with. */
  filesFrom?: string;
  /** The files in which its work last conflicted with the merge branch, and when. */
  conflict?: { files: string[]; at: number };
  /** How often a reviewing role has sent it back. */
  rejections?: number;
  /** It has had its second try on a red tip. */
  secondTry?: true;
  /** The agent had finished with this reason, and its work is on its branch, so the next run needs no agent. */
  checkpoint?: string;
  /** The run that split it did not end well, so its agent gets it back once the children have closed. */
  unfinished?: true;
  /** It was `split` when it was parked, and is so again once it is retried. */
  wasSplit?: true;
  /** Its budget counts from a person's last retry. */
  retriedAt?: string;
}

export function freshProgress(beadId: string): Progress {
  return { beadId, attempts: 0, handoffs: 0, questions: 0 };
}

/** A person who reopens a parked bead with plain bd has retried it, so the hold alone is not enough. */
export function isParked({ status }: Pick<Bead, 'status'>, { hold }: Progress): boolean {
  return status === 'blocked' && hold === 'parked';
}

/** A person's retry starts the counts afresh, and keeps what the next run needs. */
export function afterRetry({ beadId, lastFailure, filesFrom, unfinished, ...past }: Progress): Progress {
  const hold = past.wasSplit || past.hold === 'split' ? 'split' : undefined;
  return { ...freshProgress(beadId), hold, lastFailure, filesFrom, unfinished, retriedAt: iso() };
}

export class ProgressStore {
  constructor(private readonly db: Database) {}

  get(beadId: string): Progress {
    return this.db.one<Progress>('SELECT doc FROM progress WHERE bead = ?', beadId) ?? freshProgress(beadId);
  }

  set(progress: Progress): void {
    const { beadId, hold, dueAt } = progress;
    this.db.run('REPLACE INTO progress VALUES (?, ?, ?, ?)', beadId, hold, dueAt, JSON.stringify(progress));
  }

  drop(beadId: string): void {
    this.db.run('DELETE FROM progress WHERE bead = ?', beadId);
  }

  /** `condition` is SQL over the bead's row in the view, `b`. */
  held(hold: Hold, condition = 'true'): Progress[] {
    const sql = `SELECT p.doc FROM progress p CROSS JOIN beads b ON b.id = p.bead WHERE p.hold = ? AND ${condition}`;
    return this.db.all<Progress>(sql, hold);
  }

  due(): Progress[] {
    return this.db.all<Progress>(
      `SELECT doc FROM progress WHERE hold = 'backoff' AND due_at <= ?`,
      Date.now(),
    );
  }

  nextDue(): number | undefined {
    return this.db.value<number>(`SELECT min(due_at) FROM progress WHERE hold = 'backoff'`);
  }

  /** Forgets beads that people have closed. One with an open run may be about to reopen. */
  dropClosed(): void {
    this.db.run(`DELETE FROM progress WHERE (SELECT state FROM beads WHERE id = bead) = 'done'
      AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.bead = progress.bead AND open = 1)`);
  }
}
