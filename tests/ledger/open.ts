import { pino } from 'pino';
import { onTestFinished, vi } from 'vitest';
import { localTransport } from '../../services/ledger/transports/local.ts';
import { openWritableStore } from '../../services/ledger/writable-store.ts';
import { createClient } from '../../shared/protocol/client.ts';
import { RouseError } from '../../shared/support/errors.ts';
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
  const as = (actor: string, request?: string) =>
    createClient(localTransport(store, pino({ level: 'silent' })), { actor, request });
  const client = as('ann');
  const ready = async () => (await client.list({ state: 'ready' })).map(({ bead }) => bead.title).sort();
  /** As `rouse bd` does from a host without the ledger. */
  const bd = async (...args: string[]) => {
    const printed = await client.bd({ args, files: [] });
    if ('status' in printed && printed.status !== 0) throw new RouseError('invalid', printed.stderr);
  };
  return { bd, project, store, client, as, ready, wrapper };
}
