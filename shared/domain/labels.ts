/** Who is woken for a bead without labels. */
export const TRIAGE_LABEL = 'eng-mgr';

/** The parts of a compound label may be in any order and letter case. */
export function sameLabel(a: string, b: string): boolean {
  const parts = (label: string): string => label.toLowerCase().split('-').sort().join('-');
  return parts(a) === parts(b);
}

/** Equal for the spellings of a label that differ only in letter case. */
export function labelKey(label: string): string {
  return label.toLowerCase();
}
