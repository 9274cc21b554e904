import { onTestFinished, vi } from 'vitest';
import { subjectOf } from '../../cli/doctor/contract/subject.ts';
import { openWritableStore } from '../../services/ledger/writable-store.ts';
import type { Imitation } from '../support/bd-imitation.ts';
import { wrapBd } from '../support/bd-wrapper.ts';
import { createProject, type LedgerKind } from '../support/project.ts';

/** A ledger opened in this process. On bd, calls pass a wrapper that can misbehave. */
export async function openLedger(kind: LedgerKind, imitation?: Imitation) {
  const project = createProject(kind, undefined, imitation);
  const wrapper = project.ledger && wrapBd(project.ledger);
  if (wrapper) vi.stubEnv('PATH', wrapper.env.PATH);
  const paths = { stateDir: project.stateDir, mapFile: '', beadsDir: project.ledger?.beadsDir };
  const store = await openWritableStore(paths, { create: true, agentMap: async () => undefined });
  onTestFinished(async () => {
    await store.close();
    vi.unstubAllEnvs();
  });
  return { ...subjectOf(store), project, wrapper };
}
