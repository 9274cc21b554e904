import { Alert } from '@mantine/core';
import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Depths } from '../../schemas/fleet.ts';
import { NO_ANSWER } from '../client/http.ts';
import { useApi, useStatus } from '../client/queries.ts';
import { Ago } from '../parts/Ago.tsx';

const QUIET = {
  ledger: 'The ledger service has gone quiet. Nothing starts or closes until it is back.',
  watcher: 'The watcher has gone quiet. No bead starts until it is back.',
};

/** What keeps the whole fleet from working, if anything does. */
export function useTrouble(connected: boolean | undefined): string | undefined {
  const { data: status, error } = useStatus();
  const { data: depths } = useApi<Depths>('/api/queues');
  if (connected === false || error) return error?.message ?? NO_ANSWER;
  if (depths?.error) return `${depths.error} No bead starts until it is back.`;
  if (status?.ledger.error) return `The ledger is failing: ${status.ledger.error}`;
  return status?.quiet[0] && QUIET[status.quiet[0]];
}

/** Names the trouble, and says how old the page's data is. */
export function Banner({ trouble }: { trouble: string }): ReactNode {
  const syncedAt = useStatus().data?.ledger.syncedAt ?? '';
  return (
    <Alert
      color="red"
      icon={<TriangleAlert size={18} />}
      title={trouble}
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
