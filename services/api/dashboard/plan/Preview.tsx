import { Alert, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Plan } from '../../schemas/plans.ts';
import { GraphView } from '../graph/GraphView.tsx';
import { tileOf, type Tile } from '../graph/tiles.tsx';
import { EXISTING, NEW, STATES } from '../parts/badges.tsx';
import { counted } from '../parts/format.ts';
import { costOfNext } from '../parts/spending.ts';
import { Words } from '../parts/written.tsx';

const FATES = { new: NEW, existing: EXISTING, done: STATES.done };

function tilesOf({ beads, outside }: Plan): Tile[] {
  return [
    ...outside.map(tileOf),
    ...beads.map(({ id, title, labels, fate }) => ({
      id,
      title,
      note: [id, ...labels].join(' · '),
      look: FATES[fate],
    })),
  ];
}

function remarksOn({ notes, beads }: Plan): string[] {
  const unchanged = beads
    .filter(({ differs }) => differs.length > 0)
    .map(({ line, differs }) => `Line ${line} gives ${differs.join(' and ')}, but its bead stays as it is.`);
  return [...notes, ...unchanged];
}

export function Preview({ plan }: { plan: Plan }): ReactNode {
  const remarks = remarksOn(plan);
  const fresh = plan.beads.filter(({ fate }) => fate === 'new');
  const costs = [...Map.groupBy(fresh, ({ nextRun }) => costOfNext(nextRun))];
  return (
    <>
      {remarks.length > 0 && (
        <Alert color="yellow" py="xs" role="status">
          <Words>{remarks.join('\n')}</Words>
        </Alert>
      )}
      <div role="status" aria-label="Cost">
        {costs.map(([cost, { length }]) => (
          <Text key={cost} size="sm">
            {length > 1 ? `Each of ${counted(length, 'new bead')}` : '1 new bead'}: {cost}
          </Text>
        ))}
      </div>
      <GraphView
        name="plan"
        tiles={tilesOf(plan)}
        edges={plan.edges.map((edge) => ({ ...edge, type: 'blocks' }))}
      />
    </>
  );
}
