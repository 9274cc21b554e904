/** Migrations of state.db. A released step never changes: add another. */
export const STATE_SCHEMA = [
  `
  CREATE TABLE facts (key TEXT PRIMARY KEY, doc TEXT NOT NULL) WITHOUT ROWID;

  -- A run is open from its intent to claim until its outcome has reached the ledger.
  CREATE TABLE runs (
    ordinal INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, bead TEXT, root TEXT,
    open INTEGER NOT NULL, renewed_at INTEGER NOT NULL, doc TEXT NOT NULL
  );
  CREATE UNIQUE INDEX one_open_run_per_bead ON runs (bead) WHERE open = 1;
  CREATE INDEX runs_by_bead ON runs (bead);
  CREATE INDEX runs_by_root ON runs (root) WHERE root IS NOT NULL;

  CREATE TABLE output (run TEXT NOT NULL, part INTEGER NOT NULL, doc TEXT NOT NULL, PRIMARY KEY (run, part));

  CREATE TABLE evidence (seq INTEGER PRIMARY KEY, sha256 TEXT NOT NULL, run TEXT, body TEXT NOT NULL);
  CREATE INDEX evidence_by_digest ON evidence (sha256);
  CREATE TABLE blobs (sha256 TEXT PRIMARY KEY, used_at INTEGER NOT NULL, bytes BLOB NOT NULL);

  CREATE TABLE progress (bead TEXT PRIMARY KEY, hold TEXT, due_at INTEGER, doc TEXT NOT NULL) WITHOUT ROWID;
  CREATE INDEX progress_by_hold ON progress (hold, due_at) WHERE hold IS NOT NULL;

  CREATE TABLE activity (
    minute INTEGER NOT NULL, role TEXT NOT NULL, outcome TEXT NOT NULL, runs INTEGER NOT NULL,
    tokens INTEGER NOT NULL, dollars REAL NOT NULL, unpriced INTEGER NOT NULL,
    run_ms INTEGER NOT NULL, wait_ms INTEGER NOT NULL, PRIMARY KEY (minute, role, outcome)
  ) WITHOUT ROWID;

  CREATE TABLE workers (id TEXT PRIMARY KEY, seen_at INTEGER NOT NULL, doc TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE requests (id TEXT PRIMARY KEY, at INTEGER NOT NULL, doc TEXT NOT NULL);
  `,
  `
  -- AUTOINCREMENT never gives a number out twice, even after the whole log has been pruned.
  CREATE TABLE events (seq INTEGER PRIMARY KEY AUTOINCREMENT, doc TEXT NOT NULL);
  CREATE TRIGGER events_are_final BEFORE UPDATE ON events BEGIN SELECT raise(ABORT, 'An event never changes'); END;

  -- Each receiver of $notify has been sent the events of its types up to 'delivered'. A message that is under way
  -- holds those up to 'sending'.
  CREATE TABLE outboxes (
    receiver TEXT PRIMARY KEY, types TEXT NOT NULL, delivered INTEGER NOT NULL, sending INTEGER, problem TEXT
  ) WITHOUT ROWID;

  -- Format 1 described an ending with flags. A run at its checkpoint had finished and pushed, and is now submitted.
  UPDATE runs SET doc = json_set(
    json_remove(doc, '$.ending.passed', '$.ending.interrupted', '$.ending.lost'),
    '$.ending.kind', CASE
      WHEN doc ->> '$.ending.failure' IS NOT NULL THEN 'failed'
      WHEN doc ->> '$.ending.passed' THEN 'passed'
      WHEN doc ->> '$.ending.interrupted' AND doc ->> 'checkpoint' IS NULL THEN 'interrupted'
      ELSE 'finished' END)
  WHERE open = 1 AND doc ->> 'outcome' IS NULL AND coalesce(doc ->> 'ending', doc ->> 'checkpoint') IS NOT NULL;

  -- These two let a report read its own stretch of time and nothing older.
  CREATE INDEX runs_by_end ON runs (coalesce(doc ->> 'concludedAt', doc ->> 'finishedAt'), bead) WHERE open = 0;
  CREATE INDEX flaky_events ON events (doc ->> 'at') WHERE doc ->> 'type' = 'flaky';

  -- A list of runs by role or outcome reads this, and not each run. A run is written into it once, when it is over.
  CREATE INDEX closed_runs ON runs (ordinal, doc ->> 'role', doc ->> 'outcome') WHERE open = 0;

  CREATE TABLE merge_queues (repo TEXT NOT NULL, branch TEXT NOT NULL, doc TEXT NOT NULL, PRIMARY KEY (repo, branch));
  CREATE TABLE landing_leases (job TEXT PRIMARY KEY, renewed_at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE pull_requests (bead TEXT PRIMARY KEY, open INTEGER NOT NULL, doc TEXT NOT NULL);

  -- What live runs have added to their logs since the last finished segment. The start is in bytes.
  CREATE TABLE logs (
    run TEXT NOT NULL, log TEXT NOT NULL, start INTEGER NOT NULL, bytes BLOB NOT NULL, PRIMARY KEY (run, log, start)
  );
  INSERT INTO logs
    SELECT run, 'output', sum(length(bytes)) OVER (PARTITION BY run ORDER BY part) - length(bytes), bytes
    FROM (SELECT run, part, CAST(doc ->> '$' AS BLOB) AS bytes FROM output) WHERE length(bytes) > 0;
  DROP TABLE output;

  ALTER TABLE activity ADD COLUMN unpriced_tokens INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE activity ADD COLUMN estimated INTEGER NOT NULL DEFAULT 0;
  `,
];
