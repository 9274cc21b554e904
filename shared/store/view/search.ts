// Finds beads by words and by labels without reading them all. The table `bead_text` holds each bead's labels and
// its id and title in folded form, and `bead_search` indexes that text by every three characters in a row.
import type { Bead } from '../../domain/bead.ts';
import { chunks, unique } from '../../support/lists.ts';
import type { Database, Param } from '../database.ts';

/** Letters that Unicode does not split into a base and an accent, as people type them without one. */
const PLAIN: Record<string, string> = { Ø: 'O', Ł: 'L', Đ: 'D', Ħ: 'H', Æ: 'AE', Œ: 'OE' };

/** Text without case or accents. The index is stored in this form, so a change here needs a migration step. */
function fold(text: string): string {
  return text
    .normalize('NFKD')
    .toLowerCase()
    .toUpperCase()
    .replace(/\p{Mn}/gu, '')
    .replace(/[ØŁĐĦÆŒ]/g, (letter) => PLAIN[letter] ?? letter)
    .replace(/[\p{Cc}\p{Cs}]/gu, ' ');
}

export type Indexed = Pick<Bead, 'id' | 'title'>;

const ROWS_AT_ONCE = 5000;
const GIVEN = `json_each(?) given CROSS JOIN beads b ON b.id = given.key`;
const GIVEN_TEXT = `${GIVEN} CROSS JOIN bead_text t ON t.ordinal = b.ordinal`;

/** The beads must still be in the view. */
export function unindex(db: Database, ids: readonly string[]): void {
  const given = JSON.stringify(Object.fromEntries(ids.map((id) => [id, null])));
  db.run(
    `INSERT INTO bead_search (bead_search, rowid, text) SELECT 'delete', t.ordinal, t.text FROM ${GIVEN_TEXT}`,
    given,
  );
  db.run(`DELETE FROM bead_text WHERE ordinal IN (SELECT b.ordinal FROM ${GIVEN})`, given);
}

/** Indexes beads that are in the view, and not in the index. Give many at once: SQLite writes the index anew for each statement. */
export function index(db: Database, beads: readonly Indexed[]): void {
  for (const some of chunks(beads, ROWS_AT_ONCE)) {
    const given = JSON.stringify(
      Object.fromEntries(some.map(({ id, title }) => [id, fold(`${id} ${title}`)])),
    );
    db.run(`INSERT INTO bead_text SELECT b.ordinal, b.labels, given.value FROM ${GIVEN}`, given);
    db.run(
      `INSERT INTO bead_search (rowid, text) SELECT b.ordinal, given.value FROM ${GIVEN} ORDER BY b.ordinal`,
      given,
    );
  }
}

export function rebuildIndex(db: Database): void {
  db.exec(`DELETE FROM bead_text; INSERT INTO bead_search (bead_search) VALUES ('delete-all')`);
  index(
    db,
    db.all<Indexed>(`SELECT json_object('id', id, 'title', doc -> 'title') FROM beads ORDER BY ordinal`),
  );
}

/** A filter that an index can serve. Each part is SQL with its parameters. */
export interface Narrowing {
  /** Holds for a row of `beads` that passes the filter. */
  condition: [sql: string, ...params: Param[]];
  /** Gives `ordinal` for all that pass, and perhaps some more. */
  candidates: [sql: string, ...params: Param[]];
  /** The candidates can be read newest first without sorting them. */
  inOrder?: boolean;
}

/** More would narrow a search no further, and each costs a look into the index. */
const MAX_TRIGRAMS = 8;

function trigramsOf(word: string): string[] {
  const characters = Array.from(word);
  return characters.slice(2).map((_, at) => characters.slice(at, at + 3).join(''));
}

/** Each word must be somewhere in the id or the title. Undefined for a search without words. */
export function bySearch(search: string): Narrowing | undefined {
  const words = unique(fold(search).split(/\s+/)).sort((a, b) => b.length - a.length);
  const [longest, ...others] = words.filter(Boolean);
  if (longest === undefined) return undefined;
  const hasWords = `instr(text, ?) AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE NOT instr(text, value))`;
  const params = [longest, JSON.stringify(others)];
  const all = unique(words.flatMap(trigramsOf));
  const trigrams = all.filter((_, at) => at % Math.ceil(all.length / MAX_TRIGRAMS) === 0);
  const query = trigrams.map((trigram) => `"${trigram.replaceAll('"', '""')}"`).join(' ');
  return {
    condition: [
      `EXISTS (SELECT 1 FROM bead_text t WHERE t.ordinal = beads.ordinal AND ${hasWords})`,
      ...params,
    ],
    candidates: query
      ? ['SELECT rowid AS ordinal FROM bead_search WHERE bead_search MATCH ?', query]
      : [`SELECT ordinal FROM bead_text WHERE ${hasWords}`, ...params],
    inOrder: true,
  };
}

/** The bead's labels, sorted, must be one of these lists. */
export function byLabelSets(sets: readonly string[][]): Narrowing {
  const among = 'labels IN (SELECT value FROM json_each(?))';
  const param = JSON.stringify(unique(sets.map((labels) => JSON.stringify(labels))));
  return { condition: [among, param], candidates: [`SELECT ordinal FROM bead_text WHERE ${among}`, param] };
}
