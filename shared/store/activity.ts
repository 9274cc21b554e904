import type { Outcome, Run } from '../domain/run.ts';
import type { ActivityRow, Spend } from '../domain/schemas/fleet.ts';
import { countedSpendOf } from '../domain/spend.ts';
import { MINUTE } from '../support/time.ts';
import type { Database } from './database.ts';

const ADD = `
  INSERT INTO activity VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) ON CONFLICT DO UPDATE SET runs = runs + ?4,
    tokens = tokens + ?5, dollars = dollars + ?6, unpriced = unpriced + ?7, run_ms = run_ms + ?8, wait_ms = wait_ms + ?9,
    unpriced_tokens = unpriced_tokens + ?10, estimated = estimated + ?11`;
const SUMS = `'runs', sum(runs), 'tokens', sum(tokens), 'dollars', sum(dollars), 'unpriced', sum(unpriced),
  'unpricedTokens', sum(unpriced_tokens), 'estimated', sum(estimated)`;

const minuteOf = ({ finishedAt = '' }: Run): number => Math.floor(Date.parse(finishedAt) / MINUTE);

/** Finished runs summed by minute, so that budgets and charts cost the same however many there are. */
export class Activity {
  constructor(private readonly db: Database) {}

  add(run: Run): void {
    this.#count(run, 1);
  }

  /** A submitted run is taken out when it gets its final outcome, and added again under that. */
  remove(run: Run): void {
    this.#count(run, -1);
    this.db.run('DELETE FROM activity WHERE minute = ? AND runs = 0', minuteOf(run));
  }

  /** A run that only found its role unable to work, and used no tokens, is not counted as one. */
  spendByRole(since: number): Map<string, Spend> {
    const sql = `SELECT json_array(role, json_object(${SUMS.replace('sum(runs)', `sum(runs * (outcome != 'paused' OR tokens > 0))`)}))
      FROM activity WHERE minute >= ? GROUP BY role`;
    return new Map(this.db.all<[string, Spend]>(sql, Math.floor(since / MINUTE)));
  }

  totalsByOutcome(since: number): Map<Outcome, Spend> {
    const sql = `SELECT json_array(outcome, json_object(${SUMS})) FROM activity WHERE minute >= ? GROUP BY outcome`;
    return new Map(this.db.all<[Outcome, Spend]>(sql, Math.floor(since / MINUTE)));
  }

  series(since: number, bucketMinutes: number): ActivityRow[] {
    const sql = `SELECT json_object('at', bucket * ?2 * ${MINUTE}, 'role', role, 'outcome', outcome, ${SUMS},
        'runMs', sum(run_ms), 'waitMs', sum(wait_ms))
      FROM (SELECT *, CAST(minute / ?2 AS INTEGER) AS bucket FROM activity WHERE minute >= ?1)
      GROUP BY bucket, role, outcome ORDER BY bucket`;
    return this.db.all<ActivityRow>(sql, Math.floor(since / MINUTE), bucketMinutes);
  }

  #count(run: Run, sign: 1 | -1): void {
    const { role, outcome, waitMs, createdAt, startedAt = createdAt, finishedAt = startedAt } = run;
    const { tokens, dollars, unpriced, unpricedTokens, estimated } = countedSpendOf(run);
    const runMs = Math.max(0, Date.parse(finishedAt) - Date.parse(startedAt));
    const sums = [1, tokens, dollars, unpriced, runMs, waitMs, unpricedTokens, estimated];
    this.db.run(ADD, minuteOf(run), role, outcome, ...sums.map((value) => sign * value));
  }
}
