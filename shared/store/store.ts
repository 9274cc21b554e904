import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Notice } from '../domain/schemas/fleet.ts';
import { isMirrored, type Source } from '../domain/source.ts';
import { Activity } from './activity.ts';
import { Database } from './database.ts';
import { EventLog } from './event-log.ts';
import { EvidenceChain } from './evidence.ts';
import { LogStore } from './logs.ts';
import { MergeQueues } from './merge-queues.ts';
import { ProgressStore } from './progress.ts';
import { Roles } from './roles.ts';
import { RunStore } from './runs.ts';
import { STATE_SCHEMA } from './schema.ts';
import { StoredValue } from './stored-value.ts';
import { reassessAll } from './view/readiness.ts';
import { VIEW_SCHEMA } from './view/schema.ts';
import { rebuildIndex } from './view/search.ts';
import { View } from './view/view.ts';
import { WorkerRegistry } from './workers.ts';

export const STATE_FILE = 'state.db';
const IN_MEMORY = ':memory:';

/** What the active ledger service last said of itself. */
export interface Health {
  holder: string;
  /** When it said this, on the lease clock and in epoch ms. It is gone if it says nothing more for `lastsMs`. */
  beat?: { stamp: number; time: number; lastsMs: number };
  /** When the view was last known to equal the ledger, in epoch ms. */
  syncedAt: number;
  error?: string;
  bdVersion?: string;
  bdCalls: number;
  lockWaits: { count: number; totalMs: number };
}

/** All that the state directory holds. Reading it takes no lock and never calls bd. */
export interface Store {
  source: Source;
  db: Database;
  view: View;
  runs: RunStore;
  evidence: EvidenceChain;
  logs: LogStore;
  progress: ProgressStore;
  roles: Roles;
  workers: WorkerRegistry;
  activity: Activity;
  mergeQueues: MergeQueues;
  eventLog: EventLog;
  health: StoredValue<Health>;
  /** When the watcher was last heard from, on the lease clock. */
  watcherSeenAt: StoredValue<number>;
  notices: StoredValue<Notice[]>;
}

function openState(path: string): Database {
  const db = new Database(path);
  db.migrate('main', path, STATE_SCHEMA);
  db.exec('PRAGMA main.synchronous = NORMAL');
  return db;
}

function attach(db: Database, source: Source, path: string): Store {
  db.run('ATTACH ? AS ledger', path);
  db.migrate('ledger', path, VIEW_SCHEMA, () => {
    reassessAll(db);
    rebuildIndex(db);
  });
  db.exec(`PRAGMA ledger.synchronous = ${isMirrored(source) ? 'NORMAL' : 'FULL'}`);
  const runs = new RunStore(db);
  const evidence = new EvidenceChain(db);
  const activity = new Activity(db);
  return {
    source,
    db,
    view: new View(db),
    runs,
    evidence,
    logs: new LogStore(db, evidence),
    progress: new ProgressStore(db),
    roles: new Roles(new StoredValue(db, `roles of ${source.file}`), activity, runs),
    workers: new WorkerRegistry(db),
    activity,
    mergeQueues: new MergeQueues(db),
    eventLog: new EventLog(db),
    health: new StoredValue(db, 'health'),
    watcherSeenAt: new StoredValue(db, 'watcher seen at'),
    notices: new StoredValue(db, 'notices'),
  };
}

/** Without a state directory, nothing outlives the process. */
export function openStore(stateDir: string | undefined, source: Source): Store {
  const path = (file: string): string => (stateDir ? join(stateDir, file) : IN_MEMORY);
  return attach(openState(path(STATE_FILE)), source, path(source.file));
}

/** Names the ledger that the fleet works on, for readers that cannot see it themselves. */
export function servedSource(db: Database): StoredValue<Source> {
  return new StoredValue(db, 'source');
}

/** The store that a ledger service keeps, or undefined until one has started here. */
export function openServedStore(stateDir: string): Store | undefined {
  const path = join(stateDir, STATE_FILE);
  if (!existsSync(path)) return undefined;
  const db = openState(path);
  const source = servedSource(db).get();
  if (source) return attach(db, source, join(stateDir, source.file));
  db.close();
  return undefined;
}
