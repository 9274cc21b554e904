/** The value of `review` that asks for a person. Any other names a role. */
export const PERSON = 'person';

/** The request that creates the bead on which a role reviews this run's work. */
export const reviewRequestOf = (runId: string): string => `${runId}-review`;

/** Reads a reviewer's close reason. "Approve once the test is fixed" is no approval, so the word must stand alone. */
export function verdictIn(reason: string): 'approve' | 'changes' | undefined {
  // Marks may come first, but no word in any script, which could be a "not".
  const words = reason.replace(/^[^\p{L}\p{N}]+/u, '');
  if (/^approved?[*_]*\s*(?:[:.!\n]|$)/i.test(words)) return 'approve';
  return /^(?:request(?:ed)? )?changes(?: requested)?[*_]*\s*[:.\n]/i.test(words) ? 'changes' : undefined;
}
