// Prints the whole ledger. It is the way to rescue one, so it works whatever has become of the runs and the evidence.
import { exportedBeads } from '../services/ledger/backends/embedded.ts';
import { formatJsonl } from '../services/ledger/jsonl/jsonl.ts';
import type { PathFlags } from '../shared/config/paths.ts';
import { withClient } from './connect.ts';
import { printLines, safeJson } from './output/print.ts';

function* linesOf(snapshot: Parameters<typeof formatJsonl>[0]): Generator<string> {
  for (const line of formatJsonl(snapshot)) yield safeJson(line);
}

export function exportLedger({ stateDir, map }: PathFlags): Promise<void> {
  return withClient({ stateDir, map, needsOnlyLedger: true }, async ({ client, store }) => {
    if (!store || store.ledger.upstream) return printLines(linesOf(await client.exportAll({})));
    // The embedded ledger is read as it is printed, so its size takes no memory.
    const { db, view } = store;
    const release = db.holdSnapshot();
    await printLines(linesOf({ memories: view.memories(), beads: exportedBeads(view) })).finally(release);
  });
}
