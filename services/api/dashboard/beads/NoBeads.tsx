import { Paper } from '@mantine/core';
import { Columns3 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Empty } from '../parts/states.tsx';
import { NewBeadButton } from './NewBead.tsx';

export function NoBeads(): ReactNode {
  return (
    <Paper>
      <Empty icon={Columns3} title="No beads yet" action={<NewBeadButton />}>
        A bead is one piece of work. Its label decides which role wakes for it.
      </Empty>
    </Paper>
  );
}
