import type { KeptWorkspace } from '../../shared/domain/schemas/workspaces.ts';
import { plural } from '../../shared/support/text.ts';
import { inline, print, printLines } from './print.ts';
import { printTable } from './table.ts';

const LISTED = 10;

export const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

export function describeKept(kept: KeptWorkspace[]): string {
  const bytes = kept.reduce((sum, each) => sum + each.bytes, 0);
  return `${plural(kept.length, 'kept workspace')} (${megabytes(bytes)})`;
}

/** Lists the largest. */
export async function printKeptWorkspaces(kept: KeptWorkspace[]): Promise<void> {
  if (kept.length === 0) return;
  await printLines(['', inline(`Work that could not be saved is in ${describeKept(kept)}`, 'bold')]);
  const largest = kept.toSorted((a, b) => b.bytes - a.bytes).slice(0, LISTED);
  await printTable(
    [],
    largest.map(({ beadId, runId, bytes, host, path }) => [
      { text: beadId ?? runId, style: 'cyan' },
      megabytes(bytes),
      `${host}:${path}`,
    ]),
  );
  print(`To remove them: rouse prune --older-than DAYS --work`);
}
