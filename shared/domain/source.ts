export const LEDGER_KINDS = ['bd', 'embedded'] as const;

/** A ledger, and the file in the state directory that holds its view. */
export interface Source {
  kind: (typeof LEDGER_KINDS)[number];
  dir: string;
  file: string;
}

/** The view of a mirrored ledger can be read again. Any other is the only copy. */
export function isMirrored({ kind }: Source): boolean {
  return kind !== 'embedded';
}
