import { Button, Group, Paper } from '@mantine/core';
import { Columns3 } from 'lucide-react';
import { use, type ReactNode } from 'react';
import { Link } from 'wouter';
import { Empty } from '../parts/states.tsx';
import { OpenNewBead } from './NewBead.tsx';

export function StartButtons(): ReactNode {
  return (
    <Group gap="xs" justify="center">
      <Button size="xs" onClick={use(OpenNewBead)}>
        Create a bead
      </Button>
      <Button component={Link} href="/plan" size="xs" variant="default">
        Paste a plan
      </Button>
    </Group>
  );
}

export function NoBeads(): ReactNode {
  return (
    <Paper>
      <Empty icon={Columns3} title="No beads yet" action={<StartButtons />}>
        A bead is one piece of work. Its label decides which role wakes for it.
      </Empty>
    </Paper>
  );
}
