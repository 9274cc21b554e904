// Fills a state directory with finished runs, through the ledger service's own operations. Free of vitest.
import { randomBytes } from 'node:crypto';
import { directTransport } from '../../services/ledger/operations/handlers.ts';
import { openWritableStore } from '../../services/ledger/writable-store.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { createClient, SERVICE_CALLER } from '../../shared/protocol/client.ts';
import { isRefusal } from '../../shared/protocol/refusal.ts';
import { newId } from '../../shared/support/ids.ts';
import { chunks } from '../../shared/support/lists.ts';

const AT_ONCE = 100;

/** Lines like a test runner's, which no other run has printed. */
function outputOf(bytes: number): string {
  const names = randomBytes(Math.ceil(bytes / 8)).toString('hex');
  return names.replace(/.{12}/g, 'ok tests/unit/$&.test.ts: passed in 12 ms\n').slice(0, bytes);
}

/** Runs each of these ready beads of the role `dev` once, to its close. Returns the bytes of their output and prompts. */
export async function addPastRuns(
  { stateDir, dir }: { stateDir: string; dir: string },
  beadIds: string[],
  bytesOf: (index: number) => number,
): Promise<number> {
  const mapFile = `${dir}/agents/agent-map.json`;
  const agentMap = loadAgentMap(mapFile);
  const store = await openWritableStore(
    { stateDir, mapFile },
    { create: true, agentMap: async () => agentMap },
  );
  const client = createClient(directTransport(store), SERVICE_CALLER);
  let [kept, count] = [0, 0];
  const run = async (beadId: string): Promise<void> => {
    const runId = newId('run');
    const grant = await client.startRun({ runId, beadId, role: 'dev', worker: 'dev@host', direct: true });
    if (isRefusal(grant)) throw new Error(grant.refused);
    const output = outputOf(bytesOf(count++));
    const prompt = Buffer.from(`Work on ${beadId}.\n${'Read the conventions first. '.repeat(100)}`);
    kept += output.length + prompt.length;
    const uploads = [{ name: 'prompt.md', base64: prompt.toString('base64') }];
    await client.appendToRun({ runId, sequence: 1, events: [], output, uploads });
    const usage = { inputTokens: 9000, outputTokens: 1000, tokens: 10_000 };
    const ending = {
      kind: 'passed',
      closeReason: `Made ${beadId} work`,
      text: output.slice(0, 200),
      usage,
    } as const;
    await client.finishRun({ runId, ending });
    await client.cleanRun({ runId });
  };
  for (const some of chunks(beadIds, AT_ONCE)) await Promise.all(some.map(run));
  await store.close();
  return kept;
}
