import { expect, test } from 'vitest';
import { startRun } from '../../services/ledger/scheduling/claim.ts';
import { finishRun } from '../../services/ledger/scheduling/finish.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { hasBd } from '../support/bd.ts';
import { openLedger } from './open.ts';

test.skipIf(!hasBd)(
  "questions that are too long for one of bd's descriptions are still forwarded",
  async () => {
    const { project, store, as } = await openLedger('bd');
    const [id] = project.ledger!.seed([{ labels: ['dev'] }]) as [string];
    const map = { dev: { runner: 'sim', answeredBy: 'lead' }, lead: { runner: 'sim' } };
    const agentMap = loadAgentMap(project.setMap(map));
    store.agentMap = async () => agentMap;
    await startRun(store, { runId: 'run_1', beadId: id, role: 'dev', worker: 'w' });
    for (const letter of '問題')
      await as('dev-agent').comment({ id, kind: 'QUESTION', text: letter.repeat(15_000) });

    const ended = await finishRun(store, { runId: 'run_1', ending: { kind: 'finished' } });
    expect(ended).toMatchObject({ outcome: 'waiting', settled: true });
    const [forwarded] = store.view.list({ label: 'lead' });
    expect(forwarded!.bead.description).toContain(`Read the rest with: bd comments ${id}`);
  },
);
