import { Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { FileDiff } from 'lucide-react';
import type { CSSProperties, ReactNode } from 'react';
import type { Artifact } from '../../../../shared/domain/schemas/runs.ts';
import { request } from '../client/http.ts';
import { count } from '../parts/format.ts';
import { Empty, Loaded } from '../parts/states.tsx';

const DIFF_FILE = 'changes.diff';
const MAX_LINES = 3000;

const STYLES: [RegExp, CSSProperties][] = [
  [/^diff /, { fontWeight: 700 }],
  [/^(@@|index |--- (a\/|\/dev)|\+\+\+ (b\/|\/dev))/, { color: 'var(--mantine-color-dimmed)' }],
  [/^\+/, { background: 'var(--mantine-color-teal-light)' }],
  [/^-/, { background: 'var(--mantine-color-red-light)' }],
];

function Lines({ sha256 }: Artifact): ReactNode {
  const url = `/api/evidence/${sha256}`;
  const query = useQuery({
    queryKey: [url],
    queryFn: async () => (await (await request(url)).text()).trimEnd().split('\n'),
    staleTime: 'static',
    refetchInterval: false,
  });
  return (
    <Loaded query={query}>
      {(lines) => (
        <>
          <div className="listing written" tabIndex={0}>
            {lines.slice(0, MAX_LINES).map((line, index) => (
              <div key={index} style={STYLES.find(([pattern]) => pattern.test(line))?.[1]}>
                {line || ' '}
              </div>
            ))}
          </div>
          {lines.length > MAX_LINES && (
            <Text size="xs" c="dimmed" mt="xs">
              The first {count(MAX_LINES)} of {count(lines.length)} lines. The whole is under Evidence.
            </Text>
          )}
        </>
      )}
    </Loaded>
  );
}

export function Diff({ artifacts }: { artifacts: Artifact[] }): ReactNode {
  const diff = artifacts.find(({ name }) => name === DIFF_FILE);
  if (diff) return <Lines {...diff} />;
  return (
    <Empty icon={FileDiff} title="No diff">
      A run that changes a git repository has one when it ends. Other files are under Evidence.
    </Empty>
  );
}
