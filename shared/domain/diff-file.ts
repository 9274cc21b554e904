/** A run's change to its repository, among its evidence. One that is too large ends with the mark. */
export const DIFF_FILE = 'changes.diff';
export const MAX_DIFF_MIB = 4;
export const DIFF_CUT_MARK = `\n[The diff is cut here, at ${MAX_DIFF_MIB} MiB. The branch has all of it.]\n`;
