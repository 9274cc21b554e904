// On a bd ledger the user's own bd does the work, and its output is the answer.
import type { Caller } from '../../../shared/protocol/client.ts';
import { requireBead } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { unique } from '../../../shared/support/lists.ts';
import type { MirroredLedger } from '../backends/ledger.ts';
import type { Upstream } from '../backends/upstream.ts';
import type { Admission } from '../operations/agent-rules.ts';
import type { WritableStore } from '../writable-store.ts';
import type { Call, Printed } from './call.ts';
import { idsOf, type Change } from './change.ts';
import { printCreated } from './print.ts';

/** The reads that wait for the lock, by their actor and arguments. */
const waitingReads = new WeakMap<Upstream, Map<string, Promise<Printed>>>();

/** Callers that ask the same share one call of bd. None joins a call that has begun, so no answer is older than its question. */
export function passRead(
  store: WritableStore,
  bd: Upstream,
  args: string[],
  { run, actor }: Caller,
): Promise<Printed> {
  if (run !== undefined) store.runs.requireLive(run);
  const waiting = waitingReads.getOrInsert(bd, new Map());
  const key = JSON.stringify([actor, args]);
  return waiting.getOrInsertComputed(key, () => {
    const forget = (): boolean => waiting.get(key) === answer && waiting.delete(key);
    const call = (): Promise<Printed> => {
      forget();
      return bd.call({ args, actor });
    };
    // The call never begins if the lock cannot be had.
    const answer: Promise<Printed> = store.writer.exclusive(call).finally(forget);
    return answer;
  });
}

/** Written out afresh, so that bd reads exactly what was checked. A description may be too long for an argument. */
function spell({ name, flags, words }: Call): { args: string[]; files: string[] } {
  const files: string[] = [];
  const spelled = [...flags].flatMap(([flag, values]) =>
    values.map((value) =>
      value && flag === 'description' ? `--body-file=\0${files.push(value) - 1}` : `--${flag}=${value}`,
    ),
  );
  return { args: [...name.split(' '), ...spelled, '--', ...words], files };
}

/** An agent may change a date but not a status, and later versions change both unless they are given the status. */
function keepStatus({ view, upstream }: MirroredLedger, { flags }: Call, ids: string[]): void {
  if (!flags.has('defer') || flags.has('status') || !upstream.supports('deferSetsStatus')) return;
  const statuses = unique(ids.map((id) => requireBead(view, id).status));
  if (statuses.length > 1)
    throw new RouseError('refused', 'Defer beads of different statuses one at a time.');
  flags.set('status', statuses);
}

/** Has bd carry out a checked write, and then reads back what it may have changed. */
export async function passWrite(
  ledger: MirroredLedger,
  call: Call,
  change: Change,
  { earlier, stamps }: Admission,
  { actor, request, run }: Caller,
): Promise<Printed> {
  if (earlier) return printCreated(call, earlier);
  const { flags } = call;
  if (change.name === 'create') {
    flags.set('metadata', [JSON.stringify(stamps)]);
    if (!change.labelsFrom) flags.set('no-inherit-labels', ['true']);
  }
  if (change.name === 'update' && run !== undefined) keepStatus(ledger, call, change.ids);
  if (change.name === 'remember') flags.set('key', [change.memory.key]);
  try {
    return await ledger.upstream.call({ ...spell(call), actor });
  } finally {
    if (change.name === 'create') await ledger.refreshMadeBy(request);
    if (change.name === 'remember') await ledger.loadMemories();
    await ledger.refresh(change.name === 'create' ? change.blocks : idsOf(change));
  }
}
