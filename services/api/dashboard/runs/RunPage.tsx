import { Paper, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Run } from '../../schemas/runs.ts';
import { CancelButton, CommentForm } from '../beads/steering.tsx';
import { path } from '../client/http.ts';
import { useApi, useBead } from '../client/queries.ts';
import { BeadLink } from '../parts/BeadLink.tsx';
import { Page } from '../parts/layout.tsx';
import { Loaded } from '../parts/states.tsx';
import { RunPanel } from './RunPanel.tsx';

function Note({ id }: { id: string }): ReactNode {
  const { data: bead } = useBead(id);
  return bead && <CommentForm {...bead} isClosed={bead.state === 'done'} />;
}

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
            <Stack gap="xs">
              <RunPanel run={run} />
              {run.beadId && !run.outcome && <Note id={run.beadId} />}
            </Stack>
          </Paper>
        )}
      </Loaded>
    </Page>
  );
}
