// The promises to agents: finished work is not done again, only their own faults cost an attempt, and workspaces are clean.
import type { Run } from '../../../shared/domain/run.ts';
import type { Expect, Observed } from '../observe.ts';

export function checkAgents({ log, seeds, runs, submitted, history }: Observed, expect: Expect) {
  const [byBead, byRun] = [Map.groupBy(log, ({ id }) => id), Map.groupBy(log, ({ run }) => run)];
  const entryOf = (run: string, kind: string) => byRun.get(run)?.find((entry) => entry.kind === kind);
  const isBad = (run: string) => entryOf(run, 'end')?.detail === 'bad';
  /** Work on its bead's branch was finished, unless Rouse had stopped its agent first. */
  const hasSubmitted = (run: string) =>
    submitted.has(run) ||
    (history.pushedRuns.has(run) && entryOf(run, 'end') && runs.get(run)?.outcome !== 'interrupted');

  const figures = { ranAgain: 0, sentBack: 0 };
  for (const { id, title: kind } of seeds) {
    const starts = byBead.get(id)?.filter((entry) => entry.kind === 'start') ?? [];
    for (const [index, { detail: reason }] of starts.slice(1).entries()) {
      const { run } = starts[index]!;
      figures[hasSubmitted(run) ? 'sentBack' : 'ranAgain']++;
      if (!hasSubmitted(run)) continue;
      // The prompt has to state the reason, and the log has to bear it out.
      const isJustified =
        (reason.startsWith('The check') && isBad(run)) ||
        (reason.startsWith('This work conflicts') && kind === 'conflicting') ||
        (reason.startsWith('This work passes alone') && kind === 'clashing') ||
        (reason.includes('asks for changes: Once more') && entryOf(run, 'reject'));
      expect(isJustified, `ran again after submitting: ${run} of ${id}, told '${reason}'`);
    }
  }

  /** An agent that was at work when its worker died may have been the cause. */
  const wasLostAtWork = ({ id, failure, artifacts }: Run) =>
    failure?.message.startsWith('The run was lost') &&
    artifacts.some(({ name }) => name === 'prompt.md') &&
    !hasSubmitted(id);
  for (const run of runs.values())
    expect(
      run.outcome !== 'failed' || isBad(run.id) || entryOf(run.id, 'quit') || wasLostAtWork(run),
      `charged for another's fault: ${run.id} of ${run.beadId}, with '${run.failure?.message}'`,
    );

  for (const { kind, detail } of log) expect(kind !== 'unclean', `an unclean workspace: ${detail}`);
  return figures;
}
