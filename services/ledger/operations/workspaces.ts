import type { Input } from '../../../shared/protocol/catalog.ts';
import { KeptWorkspaces } from '../../../shared/store/kept-workspaces.ts';
import type { WritableStore } from '../writable-store.ts';

export function reportKeptWorkspaces(
  { db }: WritableStore,
  { site, kept }: Input<'reportKeptWorkspaces'>,
): string[] {
  return new KeptWorkspaces(db).report(site, kept);
}
