import { Button } from '@mantine/core';
import { FileDiff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { path } from '../client/http.ts';

/** `isAwaited`: the change waits for a review. */
export function ReviewLink({ id, isAwaited }: { id: string; isAwaited: boolean }): ReactNode {
  return (
    <Button
      component={Link}
      href={path`/review/${id}`}
      variant={isAwaited ? 'filled' : 'default'}
      size="xs"
      flex="none"
      leftSection={<FileDiff size={14} />}
    >
      {isAwaited ? 'Review' : 'Change'}
    </Button>
  );
}
