import { Paper, Select } from '@mantine/core';
import { SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../schemas/runs.ts';
import { useParam } from '../client/address.ts';
import { idOf, useList, useStatus } from '../client/queries.ts';
import { OUTCOMES } from '../parts/badges.tsx';
import { Page } from '../parts/layout.tsx';
import { Empty, Loaded, More } from '../parts/states.tsx';
import { RunTable } from './RunTable.tsx';

const CHOICES = Object.entries(OUTCOMES).map(([value, { label }]) => ({ value, label }));

export function RunsPage(): ReactNode {
  const [role, setRole] = useParam('role');
  const [outcome, setOutcome] = useParam('outcome');
  const list = useList<Run>('/api/runs', { role, outcome, limit: 50 }, idOf);
  const roles = useStatus().data?.roles.map((each) => each.role);
  const filters = (
    <>
      <Select
        aria-label="Role"
        placeholder="Any role"
        w={130}
        clearable
        data={roles}
        value={role}
        onChange={setRole}
      />
      <Select
        aria-label="Outcome"
        placeholder="Any outcome"
        w={150}
        clearable
        data={CHOICES}
        value={outcome}
        onChange={setOutcome}
      />
    </>
  );
  return (
    <Page title="Runs" aside={filters}>
      <Loaded query={list}>
        {(runs) => (
          <Paper p="xs">
            {runs.length > 0 ? (
              <RunTable runs={runs} />
            ) : (
              <Empty icon={SquareTerminal} title={role || outcome ? 'No run matches' : 'No runs yet'}>
                Each attempt by an agent is a run, and leaves its output and evidence here.
              </Empty>
            )}
            <More list={list} />
          </Paper>
        )}
      </Loaded>
    </Page>
  );
}
