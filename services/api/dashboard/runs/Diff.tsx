import { useQuery } from '@tanstack/react-query';
import { FileDiff } from 'lucide-react';
import type { ReactNode } from 'react';
import { DIFF_FILE } from '../../../../shared/domain/diff-file.ts';
import type { Artifact } from '../../../../shared/domain/schemas/runs.ts';
import { request } from '../client/http.ts';
import { Patch } from '../parts/Patch.tsx';
import { Empty, Loaded } from '../parts/states.tsx';

function Lines({ sha256 }: Artifact): ReactNode {
  const url = `/api/evidence/${sha256}`;
  const query = useQuery({
    queryKey: [url],
    queryFn: async () => (await request(url)).text(),
    staleTime: 'static',
    refetchInterval: false,
  });
  return <Loaded query={query}>{(text) => <Patch text={text} />}</Loaded>;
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
