import { existsSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import type { QueueStatus } from '../../shared/reports/landing-schemas.ts';
import type { Unmerged } from '../../shared/reports/report-schemas.ts';
import { plural } from '../../shared/support/text.ts';

/** A worker's last look may be old, as when no fleet runs. A repository on this host can be asked now. */
export async function presentDivergence({
  repo,
  branch,
  base,
}: QueueStatus): Promise<Pick<Unmerged, 'base' | 'beads'> | undefined> {
  if (!base || !existsSync(repo)) return undefined;
  const { readUnmergedWork } = await import('../unmerged-work.ts');
  // A base on a remote is no local branch, and only a worker fetches it.
  return readUnmergedWork(repo, base.name, branch).then(
    ({ beads, ...distance }) => ({ base: { ...base, ...distance }, beads }),
    () => undefined,
  );
}

export async function withPresentDistance(queue: QueueStatus): Promise<QueueStatus> {
  return { ...queue, base: (await presentDivergence(queue))?.base ?? queue.base };
}

export function describeQueue({ branch, base, submissions, checking, kept, problem }: QueueStatus): string {
  const distance = base ? ` is ${base.ahead} ahead of ${base.name} and ${base.behind} behind it;` : ':';
  const parts = [checking > 0 && `${checking} being checked`, kept > 0 && `${kept} kept`]
    .filter(Boolean)
    .join(', ');
  const queued =
    submissions === 0 ? 'nothing is' : `${plural(submissions, 'bead')} ${submissions === 1 ? 'is' : 'are'}`;
  const line = `${branch}${distance} ${queued} in its queue${parts && ` (${parts})`}.`;
  return problem ? `${line}\n${stripVTControlCharacters(problem).replace(/^/gm, '  ')}` : line;
}
