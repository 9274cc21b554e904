import { Anchor, Badge, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { PullRequestStatus } from '../../../../shared/domain/schemas/pull-requests.ts';
import { BeadLink } from '../parts/BeadLink.tsx';
import { Section } from '../parts/layout.tsx';

export function PullRequests({ pullRequests }: { pullRequests: PullRequestStatus[] }): ReactNode {
  if (pullRequests.length === 0) return null;
  return (
    <Section title="Pull requests">
      <Stack gap="sm">
        {pullRequests.map(({ beadId, url, state, remarks, problem }) => (
          <div key={beadId}>
            <Group gap="xs">
              <BeadLink id={beadId} />
              <Badge color={problem ? 'red' : 'grape'}>{state}</Badge>
              {url && (
                <Anchor href={url} size="sm" rel="noreferrer" className="written">
                  {url}
                </Anchor>
              )}
            </Group>
            <Text size="xs" c="dimmed" className="written">
              {problem ?? remarks.join(' ')}
            </Text>
          </div>
        ))}
      </Stack>
    </Section>
  );
}
