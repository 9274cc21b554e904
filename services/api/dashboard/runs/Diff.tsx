import { Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { FileDiff } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChangedFiles as Change } from '../../../../shared/reports/review-schemas.ts';
import type { Run } from '../../schemas/runs.ts';
import { get, path } from '../client/http.ts';
import { Empty, Loaded } from '../parts/states.tsx';
import { ChangedFiles } from '../review/ChangedFiles.tsx';

function Files({ files, incomplete }: Change): ReactNode {
  if (files.length === 0 && !incomplete)
    return (
      <Empty icon={FileDiff} title="No diff">
        A run that changes a git repository has one when it ends. Other files are under Evidence.
      </Empty>
    );
  return (
    <>
      {incomplete && <Text size="sm">The evidence does not hold the whole diff. Read it with git.</Text>}
      <ChangedFiles files={files} />
    </>
  );
}

/** A diff can be large, and changes only as its run ends, so it is not read again at every event. */
export function Diff({ run: { id, outcome } }: { run: Run }): ReactNode {
  const url = path`/api/runs/${id}/diff`;
  const query = useQuery({
    queryKey: [url, outcome],
    queryFn: () => get<Change>(url),
    staleTime: 'static',
    refetchInterval: false,
  });
  return <Loaded query={query}>{(change) => <Files {...change} />}</Loaded>;
}
