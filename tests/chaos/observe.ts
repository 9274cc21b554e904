// Gathers what the checks in checks/ judge, once the fleet has stopped.
import { join } from 'node:path';
import type { Bead } from '../../shared/domain/bead.ts';
import type { Run } from '../../shared/domain/run.ts';
import { Database } from '../../shared/store/database.ts';
import type { BdWrapper } from '../support/bd-wrapper.ts';
import type { Project } from '../support/folder.ts';
import { processesUnder } from '../support/processes.ts';
import { until } from '../support/wait.ts';
import type { Freeze } from './faults.ts';
import type { Seed } from './graph.ts';
import type { History } from './history.ts';
import type { Entry } from './stage.ts';

export interface Observed extends Awaited<ReturnType<typeof observeRecords>> {
  seeds: Seed[];
  log: Entry[];
  history: History;
  freezes: Freeze[];
}

/** Notes a violation unless the condition holds. The words before its colon name the promise. */
export type Expect = (holds: unknown, violation: string) => void;

function query<T>(project: Project, file: string, work: (db: Database) => T): T {
  const db = new Database(join(project.stateDir, file));
  try {
    return work(db);
  } finally {
    db.close();
  }
}

/** Notes the real time of each close and comment on the embedded ledger, since SQLite's clock does not jump with Rouse's. */
export function auditEmbeddedLedger(project: Project) {
  const note = (what: string) => `INSERT INTO audit VALUES (${what}, strftime('%Y-%m-%dT%H:%M:%fZ'))`;
  const sql = `CREATE TABLE audit (id TEXT, comment TEXT, at TEXT);
    CREATE TRIGGER audit_closes AFTER UPDATE OF doc ON beads
      WHEN new.status = 'closed' BEGIN ${note('new.id, NULL')}; END;
    CREATE TRIGGER audit_comments AFTER INSERT ON comments BEGIN ${note(`new.bead, new.doc ->> 'text'`)}; END`;
  query(project, 'ledger.db', (db) => db.exec(sql));
}

/** Puts the real times into the beads, and returns an id for each time that one was written as closed. */
function applyAudit(project: Project, beads: Map<string, Bead>): string[] {
  const rows = query(project, 'ledger.db', (db) =>
    db.all<[string, string | null, string]>('SELECT json_array(id, comment, at) FROM audit'),
  );
  for (const [id, text, at] of rows) {
    const bead = beads.get(id)!;
    if (text === null) bead.closed_at = at;
    for (const comment of bead.comments ?? []) if (comment.text === text) comment.created_at = at;
  }
  return rows.flatMap(([id, text]) => (text === null ? id : []));
}

export async function observeRecords(project: Project, bd: BdWrapper<unknown> | undefined) {
  await until(() => processesUnder(project.base).length === 0, 'all to end', 10_000).catch(() => undefined);
  const survivors = processesUnder(project.base);
  const beads: Map<string, Bead> = await project.beads();
  const closeCalls = bd?.calls().filter(({ args, exitCode }) => args.includes('close') && exitCode === 0);
  const all = <T>(sql: string) => query(project, 'state.db', (db) => db.all<T>(sql));
  return {
    survivors,
    beads,
    /** An id for each time that a bead was written as closed. */
    closes:
      closeCalls?.flatMap(({ args }) => args.slice(args.indexOf('--') + 1)) ?? applyAudit(project, beads),
    overlappingCalls: bd?.overlaps().length ?? 0,
    runs: new Map(all<Run>('SELECT doc FROM runs').map((run) => [run.id, run])),
    /** The runs that the event log has as submitted. */
    submitted: new Set(all<string>(`SELECT doc -> 'runId' FROM events WHERE doc ->> 'type' = 'submitted'`)),
    /** The beads for which `done` evidence is sealed. */
    proven: new Set(
      all<string>(`SELECT body -> '$.run.beadId' FROM evidence WHERE body ->> '$.run.outcome' = 'done'`),
    ),
    verification: await project.run(['verify']),
  };
}
