import { pino } from 'pino';
import { onTestFinished, vi } from 'vitest';
import { runFollowUps } from '../../services/ledger/scheduling/follow-ups.ts';
import { localTransport } from '../../services/ledger/transports/local.ts';
import { openWritableStore } from '../../services/ledger/writable-store.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import type { Usage } from '../../shared/domain/schemas/runs.ts';
import { createClient, SERVICE_CALLER } from '../../shared/protocol/client.ts';
import { beadVersion } from '../../shared/reports/versions.ts';
import { newId } from '../../shared/support/ids.ts';
import { createProject, script, type LedgerKind } from '../support/project.ts';

/** The ledger service's operations in this process. The test plays the workers and their agents. */
export async function openSteering(kind: LedgerKind, map: Record<string, object> = { dev: script('true') }) {
  const project = createProject(kind);
  if (project.ledger) vi.stubEnv('PATH', project.ledger.env.PATH);
  const mapFile = project.setMap(map);
  const agentMap = loadAgentMap(mapFile);
  const paths = { stateDir: project.stateDir, mapFile, beadsDir: project.ledger?.beadsDir };
  const store = await openWritableStore(paths, { create: true, agentMap: async () => agentMap });
  onTestFinished(async () => {
    await store.close();
    vi.unstubAllEnvs();
  });
  const transport = localTransport(store, pino({ level: 'error' }));
  const person = createClient(transport, { actor: 'ann' });
  const worker = createClient(transport, SERVICE_CALLER);

  async function start(beadId: string, role = 'dev') {
    const runId = newId('run');
    const grant = await worker.startRun({ runId, beadId, role, worker: 'worker' });
    if (!store.runs.get(runId)) throw new Error(`${beadId} did not start: ${JSON.stringify(grant)}`);
    const agent = createClient(transport, { actor: `${role}-agent`, run: runId });
    const end = async (usage?: Usage) =>
      (await worker.finishRun({ runId, ending: { kind: 'passed', usage } })).outcome;
    return { runId, agent, end };
  }

  return {
    project,
    store,
    person,
    worker,
    start,
    as: (actor: string, request?: string) => createClient(transport, { actor, request }),
    add: async (title: string, more: object = {}) =>
      (await person.add({ title, labels: ['dev'], ...more })).id,
    version: (id: string) => beadVersion(store, id),
    /** What the ledger service's maintenance would do next. */
    followUp: () => runFollowUps(store),
    /** As the ledger itself has them. */
    async statuses(...ids: string[]) {
      const beads = await project.beads();
      return ids.map((id) => beads.get(id).status);
    },
    /** Has an agent split the bead. */
    async split(id: string, ...titles: string[]) {
      const { agent, end } = await start(id);
      const children: string[] = [];
      for (const title of titles) children.push((await agent.add({ title, labels: ['dev'], parent: id })).id);
      await end();
      return children;
    },
    async complete(id: string) {
      const { agent, end } = await start(id);
      await agent.close({ id });
      return end();
    },
    async ask(id: string, ...questions: string[]) {
      const { agent, end } = await start(id);
      for (const text of questions) await agent.comment({ id, text, kind: 'QUESTION' });
      return end();
    },
  };
}
