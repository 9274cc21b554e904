import type { Bead } from '../../shared/domain/bead.ts';
import { TRIAGE_LABEL } from '../../shared/domain/labels.ts';
import { decodeWord, encodeWord } from './word.ts';

export interface WakeLine {
  label: string;
  ids: string[];
}

/** Ignores case and accents without a locale, so that every host prints the same order. */
function alphabetically(a: string, b: string): number {
  const fold = (text: string): string =>
    text
      .normalize('NFD')
      .replace(/[\u0300-\u036f]/g, '')
      .toLowerCase();
  const compare = (x: string, y: string): number => Number(x > y) - Number(x < y);
  return compare(fold(a), fold(b)) || compare(a, b);
}

function formatWake({ label, ids }: WakeLine): string {
  return `WAKE ${[label, ...ids].map(encodeWord).join(' ')}`;
}

/** One line per label, then one for unlabelled beads. Ids keep the order of `beads`. */
export function formatWakes(beads: Bead[], options: { compound: boolean }): string[] {
  const byLabel = new Map<string, WakeLine>();
  const unlabelled: WakeLine = { label: TRIAGE_LABEL, ids: [] };
  for (const bead of beads) {
    const labels = [...new Set(bead.labels)].filter((label) => label !== '');
    if (labels.length === 0) {
      unlabelled.ids.push(bead.id);
      continue;
    }
    for (const label of options.compound ? [labels.sort(alphabetically).join('-')] : labels) {
      byLabel.getOrInsert(label, { label, ids: [] }).ids.push(bead.id);
    }
  }
  const wakes = [...byLabel.values()].sort((a, b) => alphabetically(a.label, b.label));
  if (unlabelled.ids.length > 0) wakes.push(unlabelled);
  return wakes.map(formatWake);
}

/** Undefined unless the first word is exactly `WAKE` and a label follows. */
export function parseWake(line: string): WakeLine | undefined {
  const [verb, label, ...ids] = line.trim().split(/\s+/);
  if (verb !== 'WAKE' || label === undefined) return undefined;
  return { label: decodeWord(label), ids: ids.map(decodeWord) };
}
