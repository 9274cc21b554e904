// Watches two files that bd writes beside its database, to notice a plain `bd` call before the next poll. They are
// only hints, since many writes change neither.
import { readFileSync, watch } from 'node:fs';
import { join } from 'node:path';
import type { View } from '../../../../shared/store/view/view.ts';
import type { Service } from '../../../../shared/support/loop.ts';
import type { BdProgram } from './program.ts';

/** This file holds the id of the bead that bd last made, updated or showed. */
const LAST_TOUCHED = 'last-touched';
/** From 0.62, bd adds a line to this file for each close and each change of status, assignee or priority. */
const AUDIT_LOG = 'interactions.jsonl';
/** Rouse's own calls write these files too, so a change this soon after one is ignored, unless it names a new bead. */
const OWN_ECHO_MS = 30;

export function watchHints(bd: BdProgram, view: View, onHint: (newId?: string) => void): Service {
  let lastId = '';
  const takeNewId = (): string | undefined => {
    const id = readFileSync(join(bd.beadsDir, LAST_TOUCHED), 'utf8').trim();
    if (!id || id === lastId || view.bead(id)) return undefined;
    return (lastId = id);
  };
  const watcher = watch(bd.beadsDir, (_, name) => {
    if (name !== LAST_TOUCHED && name !== AUDIT_LOG) return;
    try {
      const newId = name === LAST_TOUCHED ? takeNewId() : undefined;
      if (newId || performance.now() - bd.busyUntil >= OWN_ECHO_MS) onHint(newId);
    } catch {
      // bd is replacing the file, which will cause another event.
    }
  }).on('error', () => undefined);
  return { stop: async () => watcher.close() };
}
