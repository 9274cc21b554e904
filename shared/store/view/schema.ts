const tally = (row: 'new' | 'old', by: number): string => `
  INSERT INTO tallies VALUES (${row}.state, ${row}.labels, ${row}.assignee, ${row}.family = 'none', ${by})
    ON CONFLICT DO UPDATE SET count = count + ${by};`;

/** Migrations of the embedded ledger and of the view of a bd ledger. A released step never changes. */
export const VIEW_SCHEMA = [
  `
  CREATE TABLE ledger.view_facts (key TEXT PRIMARY KEY, doc TEXT NOT NULL) WITHOUT ROWID;

  -- doc is the bead; every other column is derived from it, its comments or its neighbours.
  CREATE TABLE ledger.beads (
    ordinal INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, seq INTEGER NOT NULL, changed_at INTEGER NOT NULL,
    status TEXT NOT NULL, state TEXT NOT NULL, priority INTEGER NOT NULL,
    created_at INTEGER NOT NULL, closed_at INTEGER, defer_until INTEGER,
    assignee TEXT NOT NULL, labels TEXT NOT NULL, origin TEXT, request TEXT, offered INTEGER NOT NULL,
    held INTEGER NOT NULL DEFAULT 0, family TEXT NOT NULL DEFAULT 'none',
    asking INTEGER NOT NULL DEFAULT 0, comments INTEGER NOT NULL DEFAULT 0, comments_stale INTEGER NOT NULL DEFAULT 0,
    doc TEXT NOT NULL
  );
  CREATE INDEX ledger.beads_by_seq ON beads (seq);
  CREATE INDEX ledger.beads_in_turn ON beads (state, priority, created_at) WHERE state != 'done';
  CREATE INDEX ledger.beads_by_closing ON beads (closed_at) WHERE state = 'done';
  CREATE INDEX ledger.beads_by_origin ON beads (origin) WHERE origin IS NOT NULL;
  CREATE INDEX ledger.beads_by_request ON beads (request) WHERE request IS NOT NULL;
  CREATE INDEX ledger.beads_deferred ON beads (defer_until) WHERE defer_until IS NOT NULL;
  CREATE INDEX ledger.beads_asking ON beads (asking) WHERE asking = 1;
  CREATE INDEX ledger.beads_with_stale_comments ON beads (comments_stale) WHERE comments_stale = 1;

  CREATE TABLE ledger.edges (
    source TEXT NOT NULL, target TEXT NOT NULL, type TEXT NOT NULL, any_child INTEGER NOT NULL,
    PRIMARY KEY (source, type, target)
  ) WITHOUT ROWID;
  CREATE INDEX ledger.edges_by_target ON edges (target, type);

  CREATE TABLE ledger.comments (ordinal INTEGER PRIMARY KEY, bead TEXT NOT NULL, note_at INTEGER, doc TEXT NOT NULL);
  CREATE INDEX ledger.comments_by_bead ON comments (bead);
  CREATE INDEX ledger.notes_by_time ON comments (note_at) WHERE note_at IS NOT NULL;

  CREATE TABLE ledger.memories (key TEXT PRIMARY KEY, doc TEXT NOT NULL);

  -- Counts of beads that route alike, so that status costs the same at any size.
  CREATE TABLE ledger.tallies (
    state TEXT NOT NULL, labels TEXT NOT NULL, assignee TEXT NOT NULL, leaf INTEGER NOT NULL, count INTEGER NOT NULL,
    PRIMARY KEY (state, labels, assignee, leaf)
  ) WITHOUT ROWID;
  CREATE TRIGGER ledger.tally_insert AFTER INSERT ON beads BEGIN ${tally('new', 1)} END;
  CREATE TRIGGER ledger.tally_delete AFTER DELETE ON beads BEGIN ${tally('old', -1)} END;
  CREATE TRIGGER ledger.tally_update AFTER UPDATE OF state, labels, assignee, family ON beads
    BEGIN ${tally('old', -1)} ${tally('new', 1)} END;
  `,
  `
  -- A template holds back the steps under it.
  ALTER TABLE ledger.beads ADD COLUMN template INTEGER NOT NULL DEFAULT 0;

  -- A list by age walks this instead of the table, whose rows are long.
  CREATE INDEX ledger.beads_by_age ON beads (ordinal, status, assignee);

  -- See search.ts. These change only with a bead's title or labels, so a claim or a close never writes them.
  CREATE TABLE ledger.bead_text (ordinal INTEGER PRIMARY KEY, labels TEXT NOT NULL, text TEXT NOT NULL);
  CREATE INDEX ledger.beads_by_labels ON bead_text (labels);
  CREATE VIRTUAL TABLE ledger.bead_search USING fts5(
    text, content = '', tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0
  );
  `,
];
