// Claims, closes and comments follow Rouse's own rules on both ledgers, and are answered in bd's words.
import type { Bead } from '../../../shared/domain/bead.ts';
import { hasBead } from '../../../shared/domain/run.ts';
import { requireOwnBead } from '../operations/agent-rules.ts';
import { claim, close } from '../operations/beads.ts';
import { comment } from '../operations/comments.ts';
import type { Call, Printed } from './call.ts';
import { printUpdated } from './print.ts';

/** Checked for all ids first, so that a refused call changes nothing. */
function ownIds(call: Call, verb: string): string[] {
  const ids = call.requireWords(1, 'ID');
  const run = call.caller.run === undefined ? undefined : call.store.runs.requireLive(call.caller.run);
  if (run && hasBead(run)) for (const id of ids) requireOwnBead(run, id, verb);
  return ids;
}

export async function closeBeads(call: Call): Promise<Printed> {
  // `bd done ID "why"` gives the reason as its last word.
  const spoken = call.words.length === 2 && /\s/.test(call.words[1] ?? '') ? call.words.pop() : undefined;
  const reason = call.flag('reason')?.trim() || spoken || 'Done';
  const beads: Bead[] = [];
  const lines: string[] = [];
  for (const id of ownIds(call, 'close')) {
    const { bead, effect } = await close(call.store, { id, reason }, call.step());
    beads.push({
      ...bead,
      status: 'closed',
      close_reason: effect === 'requested' ? reason : bead.close_reason,
    });
    lines.push(`✓ Closed ${id} — ${bead.title}: ${reason}`);
    if (effect === 'requested') lines.push('  This takes effect when your run ends, if its checks pass.');
  }
  return call.print(beads, lines);
}

/** Takes the claim and the close out of an update, and leaves the rest to `update`. */
export async function claimOrClose(call: Call, update: () => Promise<Printed>): Promise<Printed> {
  const claiming = call.take('claim') !== undefined;
  const closing = call.flags.get('status')?.at(-1) === 'closed' && call.flags.delete('status');
  const ids =
    claiming || closing
      ? ownIds(call, claiming ? 'claim' : 'close')
      : call.requireWords(1, 'ID --FLAG VALUE');
  const claimed: Bead[] = [];
  if (claiming) for (const id of ids) claimed.push(await claim(call.store, { id }, call.step()));
  const more = [...call.flags.keys()].some((flag) => flag !== 'json' && flag !== 'quiet');
  const printed = more || !(claiming || closing) ? await update() : printUpdated(call, claimed);
  return closing && printed.status === 0 ? closeBeads(call) : printed;
}

export async function commentOn(call: Call): Promise<Printed> {
  const [id, ...words] = call.requireWords(call.flags.has('text') ? 1 : 2, 'ID "text"');
  const added = await comment(call.store, { id, text: call.flag('text') ?? words.join(' ') }, call.step());
  return call.print(added, `Comment added to ${id}`);
}
