import { randomBytes } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Bead } from '../../shared/domain/bead.ts';
import { isAtLeast } from './bd-binary.ts';
import type { BdLedger } from './bd-ledger.ts';

/** A bead under bd's field names, all optional, with shorthands for two kinds of edge. */
export type SeedBead = Partial<Bead> & { dependsOn?: string[]; parent?: string };

const FIRST_WITH_IMPORT = '0.61.0';

function complete({ dependsOn = [], parent, ...fields }: SeedBead, createdAt: Date): Bead {
  const id = fields.id ?? `beads-${randomBytes(5).toString('hex')}`;
  const edge = (type: string) => (target: string) => ({ issue_id: id, depends_on_id: target, type });
  return {
    title: id,
    status: 'open',
    priority: 2,
    issue_type: 'task',
    created_at: createdAt.toISOString(),
    ...fields,
    id,
    dependencies: [
      ...(fields.dependencies ?? []),
      ...dependsOn.map(edge('blocks')),
      ...(parent ? [parent] : []).map(edge('parent-child')),
    ],
  };
}

function importAll({ bd, beadsDir }: BdLedger, beads: Bead[]): void {
  const file = join(beadsDir, 'seed.jsonl');
  writeFileSync(file, beads.map((bead) => `${JSON.stringify(bead)}\n`).join(''));
  bd('import', file);
  rmSync(file);
}

/** Slow, and keeps only the fields that have a flag here. */
function createEach({ bd }: BdLedger, beads: Bead[]): void {
  const flags = (values: object) =>
    Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`));
  for (const { id, title, description, priority, issue_type: type, assignee, labels, ...bead } of beads) {
    const metadata = JSON.stringify(bead.metadata);
    bd('create', '--force', ...flags({ id, title, description, priority, type, assignee, labels, metadata }));
    if (bead.status !== 'open') bd('update', id, `--status=${bead.status}`);
  }
  for (const edge of beads.flatMap((bead) => bead.dependencies ?? [])) {
    bd('dep', 'add', edge.issue_id, edge.depends_on_id, `--type=${edge.type}`);
  }
}

export function seedRecords(seeds: SeedBead[]): Bead[] {
  // bd keeps whole seconds, so beads are a second apart to make the first one the oldest.
  const start = Date.now() - seeds.length * 1000;
  return seeds.map((seed, index) => complete(seed, new Date(start + index * 1000)));
}

export function seedLedger(ledger: BdLedger, seeds: SeedBead[]): string[] {
  const beads = seedRecords(seeds);
  (isAtLeast(ledger, FIRST_WITH_IMPORT) ? importAll : createEach)(ledger, beads);
  return beads.map((bead) => bead.id);
}
