import { Paper } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Run } from '../../schemas/runs.ts';
import { path } from '../client/http.ts';
import { useApi } from '../client/queries.ts';
import { BeadLink } from '../parts/BeadLink.tsx';
import { CancelButton } from '../parts/actions.tsx';
import { Page } from '../parts/layout.tsx';
import { Loaded } from '../parts/states.tsx';
import { RunPanel } from './RunPanel.tsx';

export function RunPage({ id }: { id: string }): ReactNode {
  const query = useApi<Run>(path`/api/runs/${id}`);
  const { title = id, beadId, outcome } = query.data ?? {};
  const aside = (
    <>
      {beadId && <BeadLink id={beadId} />}
      {query.data && !outcome && <CancelButton of="run" id={id} />}
    </>
  );
  return (
    <Page title={title} aside={aside}>
      <Loaded query={query}>
        {(run) => (
          <Paper p="md">
            <RunPanel run={run} />
          </Paper>
        )}
      </Loaded>
    </Page>
  );
}
