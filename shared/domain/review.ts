/** The value of `review` that asks for a person. Any other names a role. */
export const PERSON = 'person';

/** The request that creates the bead on which a role reviews this run's work. */
export const reviewRequestOf = (runId: string): string => `${runId}-review`;

/** Reads a reviewer's close reason. "Approve once the test is fixed" is no approval, so the word must stand alone. */
export function verdictIn(reason: string): 'approve' | 'changes' | undefined {
  if (/^\W*approved?[*_]*\s*(?:[:.!\n]|$)/i.test(reason)) return 'approve';
  return /^\W*(?:request(?:ed)? )?changes(?: requested)?[*_]*\s*[:.\n]/i.test(reason) ? 'changes' : undefined;
}
