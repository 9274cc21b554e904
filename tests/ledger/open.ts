import { onTestFinished, vi } from 'vitest';
import { openBooks } from '../../shared/books/books.ts';
import { deskOver } from '../../shared/desk/line.ts';
import { localLine } from '../../shared/desk/operations.ts';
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
  return { project, books, desk, as, ready, wrapper };
}
