// A hook, a wrapper or a stale import can reopen each bead that is closed, which would run it without end.
import type { Bead } from '../../../shared/domain/bead.ts';
import { isMirrored } from '../../../shared/domain/source.ts';
import type { Store } from '../../../shared/store/store.ts';
import { SECOND } from '../../../shared/support/time.ts';

export const MAX_UNDONE_CLOSES = 3;
/** Counted from the run's outcome, which a slow bd may take half of this to write. */
const AT_ONCE_MS = 20 * SECOND;

/** How many of an open bead's closes in a row were undone at once. A later reopening, or a retry, ends the row. */
export function undoneCloses({ source, runs, progress }: Store, bead: Bead): number {
  const [last] = isMirrored(source) ? runs.list({ beadId: bead.id, limit: 1 }) : [];
  if (!last || last.createdAt < (progress.get(bead.id).retriedAt ?? '')) return 0;
  const earlier = last.claim?.before.undoneCloses ?? 0;
  if (last.outcome !== 'done') return earlier;
  const closedAt = Date.parse(last.concludedAt ?? last.finishedAt ?? '');
  return Date.parse(bead.updated_at ?? '') < closedAt + AT_ONCE_MS ? earlier + 1 : 0;
}
