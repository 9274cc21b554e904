import { onTestFinished, vi } from 'vitest';
import { localLine } from '../../services/ledger/transports/local.ts';
import { openBooks } from '../../services/ledger/writable-store.ts';
import { deskOver } from '../../shared/protocol/client.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { wrapBd } from '../support/bd-wrapper.ts';
import { createProject, type LedgerKind } from '../support/project.ts';

/** A ledger opened in this process. On bd, calls pass a wrapper that can misbehave. */
export async function openLedger(kind: LedgerKind) {
  const project = createProject(kind);
  const wrapper = project.ledger && wrapBd(project.ledger);
  if (wrapper) vi.stubEnv('PATH', wrapper.env.PATH);
  const places = { stateDir: project.stateDir, mapFile: '', beadsDir: project.ledger?.beadsDir };
  const books = await openBooks(places, { create: true, team: async () => undefined });
  onTestFinished(async () => {
    await books.close();
    vi.unstubAllEnvs();
  });
  const as = (actor: string, request?: string) => deskOver(localLine(books), { actor, request });
  const desk = as('ann');
  const ready = async () => (await desk.list({ state: 'ready' })).map(({ bead }) => bead.title).sort();
  /** As `rouse bd` does from a host without the ledger. */
  const bd = async (...args: string[]) => {
    const printed = await desk.bd({ args, files: [] });
    if ('status' in printed && printed.status !== 0) throw new RouseError('invalid', printed.stderr);
  };
  return { bd, project, books, desk, as, ready, wrapper };
}
