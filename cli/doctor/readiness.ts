// Rouse works out for itself which beads are ready. This holds that against what bd says.
import { bdFailure } from '../../services/ledger/backends/bd/program.ts';
import { beadsIn, WHOLE_LEDGER } from '../../services/ledger/backends/bd/reader.ts';
import type { Upstream } from '../../services/ledger/backends/upstream.ts';
import type { WritableStore } from '../../services/ledger/writable-store.ts';

async function readyIds(upstream: Upstream, asUser: boolean): Promise<Set<string>> {
  const result = await upstream.call({
    args: ['ready', '--json', '--limit=0'],
    deadlineFactor: WHOLE_LEDGER,
    asUser,
  });
  const beads = result.status === 0 ? beadsIn(result) : undefined;
  if (!beads) throw bdFailure('ready', result);
  return new Set(beads.map(({ id }) => id));
}

const some = (ids: string[]): string => `${ids.slice(0, 5).join(', ')}${ids.length > 5 ? ' and more' : ''}`;

/** Where the view and `bd ready` disagree, in words. bd also offers beads that are no work for Rouse, which is no fault. */
export function readinessDisputes({ ledger, view, writer }: WritableStore): Promise<string[]> {
  return writer.exclusive(async () => {
    const { upstream } = ledger;
    await ledger.sync('unclosed');
    if (!upstream) return [];
    const offered = await readyIds(upstream, false);
    const early = view.list({ state: 'ready' }).flatMap(({ bead }) => (offered.has(bead.id) ? [] : bead.id));
    // The user's own settings may make this call fail, as a limit on rows does.
    const theirs = await readyIds(upstream, true).catch(() => []);
    const foreign = [...theirs].filter((id) => !view.bead(id));
    return [
      early.length > 0 && `Rouse would start ${some(early)}, which 'bd ready' does not offer.`,
      foreign.length > 0 &&
        `Your own 'bd ready' offers ${some(foreign)}, from another ledger than ${ledger.dir}, as it does under contributor routing. To work on those, set BEADS_DIR to their .beads folder.`,
    ].filter((dispute) => dispute !== false);
  });
}
