import { Group, Stack, Tabs, Text, Timeline } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Evidence, Run, Trace } from '../../schemas/runs.ts';
import { path } from '../client/http.ts';
import { useApi } from '../client/queries.ts';
import { Ago } from '../parts/Ago.tsx';
import { RunBadge } from '../parts/badges.tsx';
import { Fault, Loaded } from '../parts/states.tsx';
import { Failure } from '../parts/written.tsx';
import { Diff } from './Diff.tsx';
import { EvidenceList } from './EvidenceList.tsx';
import { Transcript } from './Transcript.tsx';
import { Length, usageOf } from './measures.tsx';

function Steps({ runId }: { runId: string }): ReactNode {
  return (
    <Loaded query={useApi<Trace>(path`/api/runs/${runId}/trace`)}>
      {({ items }) => (
        <Timeline active={items.length} bulletSize={10} lineWidth={2} m="xs">
          {items.map(({ at, type, message }, index) => (
            <Timeline.Item key={index} mt={index > 0 ? 'sm' : 0}>
              <Text size="xs" c="dimmed" lh={1} mb={2}>
                {new Date(at).toLocaleTimeString()} · {type}
              </Text>
              <Failure>{message}</Failure>
            </Timeline.Item>
          ))}
        </Timeline>
      )}
    </Loaded>
  );
}

export function RunPanel({ run }: { run: Run }): ReactNode {
  const { id, role, attempt, failure } = run;
  const usage = usageOf(run);
  const evidence = useApi<Evidence>(path`/api/runs/${id}/evidence`);
  const panels = {
    Transcript: <Transcript key={id} runId={id} />,
    Diff: <Diff run={run} />,
    Trace: <Steps runId={id} />,
    Evidence: <Loaded query={evidence}>{(data) => <EvidenceList evidence={data} />}</Loaded>,
  };
  return (
    <Stack gap="xs">
      <Group gap="xs">
        <RunBadge run={run} />
        <Text size="sm" mr="auto">
          {role} · attempt {attempt} · <Length run={run} />
          {usage && ` · ${usage}`}
        </Text>
        <Text size="xs" c="dimmed" title={run.worker}>
          {failure && `${failure.class} · `}
          {id} · <Ago time={run.createdAt} />
        </Text>
      </Group>
      {failure && (
        <Fault>
          <Failure>{failure.message}</Failure>
        </Fault>
      )}
      <Tabs defaultValue="Transcript" keepMounted={false}>
        <Tabs.List mb="sm">
          {Object.keys(panels).map((name) => (
            <Tabs.Tab key={name} value={name} px="sm">
              {name}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        {Object.entries(panels).map(([name, panel]) => (
          <Tabs.Panel key={name} value={name}>
            {panel}
          </Tabs.Panel>
        ))}
      </Tabs>
    </Stack>
  );
}
