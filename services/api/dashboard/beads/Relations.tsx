import { Spoiler, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { BeadDetail } from '../../schemas/beads.ts';
import { Section } from '../parts/layout.tsx';
import { BeadCard } from './BeadCard.tsx';

type Relation = BeadDetail['dependsOn'][number];

/** For each type of edge: what its target is to the bead, and what its source is. */
const NAMES = new Map<string, [string, string]>([
  ['blocks', ['Waits for', 'Holds back']],
  ['conditional-blocks', ['Waits for', 'Holds back']],
  ['waits-for', ['Waits for', 'Holds back']],
  ['parent-child', ['Part of', 'Children']],
  ['discovered-from', ['Follows from', 'Follow-ups']],
]);

export function Relations({ bead }: { bead: BeadDetail }): ReactNode {
  const groups = new Map<string, Relation[]>();
  for (const [side, relations] of [bead.dependsOn, bead.dependents].entries()) {
    for (const relation of relations) {
      const name = NAMES.get(relation.type)?.[side] ?? 'Related';
      groups.set(name, [...(groups.get(name) ?? []), relation]);
    }
  }
  return [...groups].map(([name, relations]) => (
    <Section key={name} title={name}>
      <Spoiler maxHeight={420} showLabel="Show all" hideLabel="Show less" fz="sm">
        <Stack gap="xs">
          {relations.map((relation, index) => (
            <BeadCard key={index} bead={relation} withState />
          ))}
        </Stack>
      </Spoiler>
    </Section>
  ));
}
