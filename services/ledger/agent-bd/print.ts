// bd's own words for a write that Rouse answers itself.
import type { Bead } from '../../../shared/domain/bead.ts';
import type { Call, Printed } from './call.ts';

export function printCreated(call: Call, bead: Bead): Printed {
  const { id, title, priority, status } = bead;
  const lines = [`✓ Created issue: ${id} — ${title}`, `  Priority: P${priority}`, `  Status: ${status}`];
  return call.print(bead, call.flags.has('silent') ? id : lines);
}

export function printUpdated(call: Call, beads: Bead[]): Printed {
  return call.print(
    beads,
    beads.map(({ id, title }) => `✓ Updated issue: ${id} — ${title}`),
  );
}
