import { numberSetting } from '../../../shared/config/paths.ts';
import type { Bead } from '../../../shared/domain/bead.ts';
import { oneLine } from '../../../shared/support/text.ts';
import { DAY } from '../../../shared/support/time.ts';

const SUMMARY_LENGTH = 160;

/** Decay changes only how a bead is shown. Nothing is rewritten, so `show` and `export` give it whole. */
export function hasDecayed({ status, closed_at: closedAt }: Bead): boolean {
  return (
    status === 'closed' &&
    Date.now() - Date.parse(closedAt ?? '') > numberSetting('ROUSE_DECAY_DAYS', 7) * DAY
  );
}

export function summaryOf({ title, close_reason: reason }: Bead): string {
  return oneLine(reason ? `${title}: ${reason}` : title, SUMMARY_LENGTH);
}

/** A bead as listings show it. */
export function forListing(bead: Bead): Bead {
  if (!hasDecayed(bead)) return bead;
  const { id, title, status, priority, issue_type, created_at, closed_at, assignee, labels } = bead;
  return {
    id,
    title,
    status,
    priority,
    issue_type,
    created_at,
    closed_at,
    assignee,
    labels,
    summary: summaryOf(bead),
  };
}
