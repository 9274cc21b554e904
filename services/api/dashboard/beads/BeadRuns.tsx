import { Select } from '@mantine/core';
import { SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Page } from '../../schemas/common.ts';
import type { Run } from '../../schemas/runs.ts';
import { useParam } from '../client/address.ts';
import { withQuery } from '../client/http.ts';
import { useApi } from '../client/queries.ts';
import { OUTCOMES } from '../parts/badges.tsx';
import { Section } from '../parts/layout.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { RunPanel } from '../runs/RunPanel.tsx';

/** Follows the newest run, until another is chosen. */
export function BeadRuns({ id }: { id: string }): ReactNode {
  const query = useApi<Page<Run>>(withQuery('/api/runs', { beadId: id, limit: 200 }));
  const [chosen, choose] = useParam('run');
  const runs = query.data?.items ?? [];
  const run = runs.find((each) => each.id === chosen) ?? runs[0];
  const choices = runs.map(({ id: value, role, outcome }, index) => ({
    value,
    label: `${runs.length - index} of ${runs.length}: ${role}, ${outcome ? OUTCOMES[outcome].label.toLowerCase() : 'running'}`,
  }));
  const chooser = (
    <Select
      size="xs"
      w={220}
      aria-label="Run"
      data={choices}
      value={run?.id}
      allowDeselect={false}
      onChange={(value) => choose(value === runs[0]?.id ? null : value)}
    />
  );
  return (
    <Section title="Runs" aside={runs.length > 1 && chooser}>
      <Loaded query={query}>
        {() =>
          run ? (
            <RunPanel key={run.id} run={run} />
          ) : (
            <Empty icon={SquareTerminal} title="No runs">
              When an agent takes this bead, its output, changes and evidence show here.
            </Empty>
          )
        }
      </Loaded>
    </Section>
  );
}
