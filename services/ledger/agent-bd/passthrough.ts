// On a bd ledger the user's own bd does the work, and its output is the answer.
import type { Caller } from '../../../shared/protocol/client.ts';
import { requireBead } from '../../../shared/store/view/view.ts';
import type { Upstream } from '../backends/upstream.ts';
import { admitBead, refuseReassigning } from '../operations/agent-rules.ts';
import { lockedWrite } from '../operations/locked-write.ts';
import { checkDraftLinks, checkLink } from '../operations/rules.ts';
import type { WritableStore } from '../writable-store.ts';
import type { Call, Printed } from './call.ts';
import { printCreated } from './embedded-writes.ts';
import type { Change } from './grammar.ts';

export function passRead(
  store: WritableStore,
  bd: Upstream,
  args: string[],
  { run, actor }: Caller,
): Promise<Printed> {
  if (run !== undefined) store.runs.requireLive(run);
  return store.writer.exclusive(() => bd.call({ args, actor }));
}

/** The beads that a change names. Each must exist, since bd would take an unknown id for part of another. */
function idsOf(name: Change, call: Call): string[] {
  const named = ['parent', 'blocked-by', 'depends-on'].flatMap((flag) => call.flag(flag) || []);
  switch (name) {
    case 'create':
      return [...named, ...call.deps().map(({ target }) => target)];
    case 'remember':
      return [];
    case 'label add':
    case 'label remove':
      return call.requireWords(2, 'ID LABEL').slice(0, -1);
    default:
      return [...call.requireWords(1, 'ID ...'), ...named];
  }
}

/** Written out afresh, so that bd reads exactly what was checked. A description may be too long for an argument. */
function spell(name: Change, { flags, words }: Call): { args: string[]; files: string[] } {
  const files: string[] = [];
  const spelled = [...flags].flatMap(([flag, values]) =>
    values.map((value) =>
      value && flag === 'description' ? `--body-file=\0${files.push(value) - 1}` : `--${flag}=${value}`,
    ),
  );
  return { args: [...name.split(' '), ...spelled, '--', ...words], files };
}

export function passWrite(bd: Upstream, name: Change, call: Call): Promise<Printed> {
  const { store, flags } = call;
  const { ledger } = store;
  const caller = call.step();
  const ids = idsOf(name, call);
  return lockedWrite(store, caller, ids, async (context) => {
    const { run } = context;
    for (const id of ids) requireBead(store.view, id);
    if (run && name === 'update') {
      for (const id of call.words)
        refuseReassigning(run, id, { status: call.flag('status'), assignee: call.flag('assignee') });
    }
    if (name === 'dep add') {
      const { id, ...edge } = call.edge();
      checkLink(store.view, requireBead(store.view, id), edge);
    }
    if (name === 'create') {
      const parent = call.flag('parent');
      checkDraftLinks([...call.deps(), ...(parent ? [{ target: parent, type: 'parent-child' }] : [])]);
      const title = call.flag('title') ?? call.words.join(' ');
      const { earlier, stamps } = await admitBead(store, caller, context, title);
      if (earlier) return printCreated(call, earlier);
      flags.set('metadata', [JSON.stringify(stamps)]);
      // A child with its parent's labels too would wake the role that is handing it on.
      if (call.list('labels', 'label').length > 0) flags.set('no-inherit-labels', ['true']);
    }
    try {
      return await bd.call({ ...spell(name, call), actor: caller.actor });
    } finally {
      if (name === 'create') await ledger.refreshMadeBy(caller.request);
      if (name === 'remember') await ledger.loadMemories();
      if (name !== 'create' || flags.has('deps')) await ledger.refresh(ids);
    }
  });
}
