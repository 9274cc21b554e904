// Workspaces with work that could not be saved. They stay until a person removes them, or `prune` does.
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { keptValue } from '../../../shared/config/paths.ts';
import type { KeptWorkspace } from '../../../shared/domain/schemas/workspaces.ts';
import type { Client } from '../../../shared/protocol/client.ts';
import { Pace } from '../../../shared/support/pace.ts';
import { iso } from '../../../shared/support/time.ts';
import { statsOf, under } from '../git/raw-path.ts';
import { Workspace } from './workspace.ts';

const SITE_FILE = 'site';

/** The bytes of the files in a folder. It follows no link. */
export async function sizeOf(dir: string): Promise<number> {
  const pace = new Pace();
  let bytes = 0;
  const pending = ['.'];
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    const stats = statsOf(under(dir, path));
    if (!stats?.isDirectory()) bytes += stats?.size ?? 0;
    else if (stats.mode & 0o400)
      for (const name of readdirSync(under(dir, path), 'latin1')) pending.push(`${path}/${name}`);
    if (pace.isDue) await pace.rest();
  }
  return bytes;
}

export async function measureKept(workspace: Workspace): Promise<void> {
  workspace.tag.kept ??= { at: iso(), bytes: await sizeOf(workspace.root) };
  workspace.writeTag();
}

/** Removes those that are on this host. A folder goes only if its own tag says that it is that run's, and kept. */
export async function removeKept(places: Pick<KeptWorkspace, 'runId' | 'path'>[]): Promise<void> {
  for (const { runId, path } of places) {
    for (const workspace of Workspace.abandoned(
      dirname(path),
      (tag) => tag.runId === runId && tag.work === 'kept',
    ))
      await workspace.remove().finally(() => workspace.leave());
  }
}

/** Tells the ledger service what is kept in `workDir`, and removes what `prune` has let go. */
export async function reportKept(client: Client, workDir: string): Promise<void> {
  // Release 0.1.0 kept workspaces without measuring them.
  for (const workspace of Workspace.abandoned(workDir, (tag) => tag.work === 'kept' && !tag.kept)) {
    await measureKept(workspace).finally(() => workspace.leave());
  }
  const kept = Workspace.list(workDir).flatMap(
    ({ root, tag: { runId, beadId, work, kept } }): KeptWorkspace[] =>
      work === 'kept' && kept
        ? [{ runId, beadId, host: hostname(), path: root, bytes: kept.bytes, keptAt: kept.at }]
        : [],
  );
  const siteFile = join(workDir, SITE_FILE);
  if (kept.length === 0 && !existsSync(siteFile)) return;
  const discarded = await client.reportKeptWorkspaces({ site: keptValue(siteFile, randomUUID), kept });
  await removeKept(kept.filter(({ runId }) => discarded.includes(runId)));
}
