import type { Run } from '../domain/run.ts';
import { isModel } from '../domain/runner-kinds.ts';
import type { Spend, ActivityRow } from '../domain/schemas/fleet.ts';
import { MINUTE } from '../support/time.ts';
import type { Database } from './database.ts';

export const NO_SPEND: Spend = { runs: 0, tokens: 0, dollars: 0, unpriced: 0 };

const ADD = `
  INSERT INTO activity VALUES (?1, ?2, ?3, 1, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET runs = runs + 1,
    tokens = tokens + ?4, dollars = dollars + ?5, unpriced = unpriced + ?6, run_ms = run_ms + ?7, wait_ms = wait_ms + ?8`;
const SUMS = `'runs', sum(runs), 'tokens', sum(tokens), 'dollars', sum(dollars), 'unpriced', sum(unpriced)`;

/** A model that was killed before it reported has spent something too. */
function isUnpriced(run: Run): boolean {
  const { usage, outcome, reports, checkpoint } = run;
  if (usage) return usage.tokens > 0 && usage.dollars === undefined;
  return isModel(run) && reports > 0 && !checkpoint && outcome !== 'paused';
}

/** Finished runs summed by minute, so that budgets and charts cost the same however many there are. */
export class Activity {
  constructor(private readonly db: Database) {}

  add(run: Run): void {
    const { role, outcome, usage, waitMs, createdAt, startedAt = createdAt } = run;
    const now = Date.now();
    const unpriced = Number(isUnpriced(run));
    const runMs = now - Date.parse(startedAt);
    this.db.run(
      ADD,
      Math.floor(now / MINUTE),
      role,
      outcome,
      usage?.tokens ?? 0,
      usage?.dollars ?? 0,
      unpriced,
      runMs,
      waitMs,
    );
  }

  /** A run that only found its role unable to work, and used no tokens, is not counted as one. */
  spendByRole(since: number): Map<string, Spend> {
    const sql = `SELECT json_array(role, json_object(${SUMS.replace('sum(runs)', `sum(runs * (outcome != 'paused' OR tokens > 0))`)}))
      FROM activity WHERE minute >= ? GROUP BY role`;
    return new Map(this.db.all<[string, Spend]>(sql, Math.floor(since / MINUTE)));
  }

  series(since: number, bucketMinutes: number): ActivityRow[] {
    const sql = `SELECT json_object('at', bucket * ?2 * ${MINUTE}, 'role', role, 'outcome', outcome, ${SUMS},
        'runMs', sum(run_ms), 'waitMs', sum(wait_ms))
      FROM (SELECT *, CAST(minute / ?2 AS INTEGER) AS bucket FROM activity WHERE minute >= ?1)
      GROUP BY bucket, role, outcome ORDER BY bucket`;
    return this.db.all<ActivityRow>(sql, Math.floor(since / MINUTE), bucketMinutes);
  }
}
