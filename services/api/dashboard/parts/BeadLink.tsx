import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { path } from '../client/http.ts';

export function BeadLink({ id, children = id }: { id: string; children?: ReactNode }): ReactNode {
  return (
    <Anchor
      component={Link}
      href={path`/beads/${id}`}
      size="sm"
      fw={500}
      style={{ overflowWrap: 'anywhere' }}
    >
      {children}
    </Anchor>
  );
}
