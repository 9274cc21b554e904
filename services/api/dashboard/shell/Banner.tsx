import { Alert } from '@mantine/core';
import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Depths } from '../../schemas/fleet.ts';
import { useApi, useStatus } from '../client/queries.ts';
import { Ago } from '../parts/Ago.tsx';

/** Says what keeps the whole fleet from working, and how old the page's data is. */
export function Banner({ offline }: { offline: boolean }): ReactNode {
  const { data: status, error } = useStatus();
  const { data: depths } = useApi<Depths>('/api/queues');
  if (!status) return null;
  const { holder, error: fault, syncedAt = '' } = status.ledger;
  const problem = [
    (offline || error) && (error?.message ?? 'Rouse is not answering. Is it still running?'),
    depths?.error && `${depths.error} No bead starts until it is back.`,
    !holder && 'No ledger service is running.',
    fault && `The ledger is failing: ${fault}`,
  ].find(Boolean);
  if (!problem) return null;
  return (
    <Alert
      color="red"
      icon={<TriangleAlert size={18} />}
      title={problem}
      maw={1400}
      mx="auto"
      mb="md"
      className="written"
    >
      {Date.parse(syncedAt) ? (
        <>
          This page shows the ledger as it was <Ago time={syncedAt} />.
        </>
      ) : (
        'The ledger has not been read yet.'
      )}
    </Alert>
  );
}
