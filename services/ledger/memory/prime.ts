import type { Bead } from '../../../shared/domain/bead.ts';
import { bodyOf } from '../../../shared/domain/thread.ts';
import type { Output } from '../../../shared/protocol/catalog.ts';
import type { Store } from '../../../shared/store/store.ts';
import { clip, oneLine } from '../../../shared/support/text.ts';
import { hasDecayed, summaryOf } from './decay.ts';

const DEFAULT_SIZE = 8000;
const NOTES_READ = 500;

export interface PrimeOptions {
  actor: string;
  /** The most characters to give. */
  size?: number;
  /** A bead whose notes the reader has already. */
  except?: string;
}

export type Primer = Output<'prime'>;

/** The actor's own claims come first, then memories, others' claims, and closed beads from the latest. */
function entries({ view }: Store, { actor, except }: PrimeOptions): string[] {
  const ranked = view.memories().map(({ key, value }) => ({ rank: 1, text: `Memory ${key}: ${value}` }));
  const rankOf = (bead: Bead): number =>
    bead.status === 'closed' ? (hasDecayed(bead) ? 4 : 3) : bead.assignee === actor ? 0 : 2;
  for (const [id, notes] of Map.groupBy(view.notes(NOTES_READ), (note) => note.issue_id)) {
    const bead = view.bead(id);
    if (!bead || id === except) continue;
    const standing = bead.status === 'in_progress' ? `claimed by ${bead.assignee ?? 'someone'}` : bead.status;
    const lines = notes.reverse().map((note) => `- ${bodyOf(note)}`);
    const text = hasDecayed(bead)
      ? `${id} ${summaryOf(bead)}`
      : [`${id} ${oneLine(bead.title)} (${standing})`, ...lines].join('\n');
    ranked.push({ rank: rankOf(bead), text });
  }
  return ranked.sort((a, b) => a.rank - b.rank).map(({ text }) => text);
}

/** The reasons behind recent decisions, most relevant first, within a size limit. */
export function prime(store: Store, options: PrimeOptions): Primer {
  const size = options.size ?? DEFAULT_SIZE;
  const all = entries(store, options);
  const kept: string[] = [];
  let room = size;
  for (const whole of all) {
    // No one entry may crowd out all the others.
    const entry = clip(whole, Math.ceil(all.length > 1 ? size / 2 : size));
    if (entry.length > room) break;
    kept.push(entry);
    room -= entry.length + 2;
  }
  return { text: kept.join('\n\n'), omitted: all.length - kept.length };
}
