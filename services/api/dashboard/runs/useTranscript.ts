import { useQuery, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { useRef } from 'react';
import type { TranscriptPage } from '../../../../shared/domain/schemas/transcript.ts';
import { get, path, withQuery } from '../client/http.ts';

const POLL_MS = 400;
const END = Number.MAX_SAFE_INTEGER;
/** While the reader follows the end, so much is kept on the page. The rest is a click away. */
const KEPT_BYTES = 2 ** 20;

interface Transcript {
  /** Consecutive pages, in order. There is always one. */
  query: UseQueryResult<TranscriptPage[]>;
  showEarlier: () => Promise<void>;
  /** Old pages are dropped only while the reader is at the end, so nothing vanishes under their eyes. */
  setFollowing: (following: boolean) => void;
}

export function useTranscript(runId: string): Transcript {
  const url = path`/api/runs/${runId}/transcript`;
  const client = useQueryClient();
  const following = useRef(true);
  const known = (): TranscriptPage[] => client.getQueryData<TranscriptPage[]>([url]) ?? [];

  const query = useQuery({
    queryKey: [url],
    structuralSharing: false,
    async queryFn(): Promise<TranscriptPage[]> {
      const last = known().at(-1);
      if (last?.done) return known();
      const page = await get<TranscriptPage>(withQuery(url, last ? { from: last.next } : { before: END }));
      // A run that prints faster than it can be shown is followed from its end.
      if (page.more && following.current) {
        const latest = await get<TranscriptPage>(withQuery(url, { before: END }));
        if (latest.start > page.next + KEPT_BYTES) return [latest];
      }
      if (last && page.next === last.next && !page.done) return known();
      const pages = [...known().filter(({ events }) => events.length > 0), page];
      return following.current ? pages.filter(({ next }) => next > page.next - KEPT_BYTES) : pages;
    },
    refetchInterval: ({ state }) => {
      const last = state.data?.at(-1);
      return last?.done ? false : last?.more ? 1 : POLL_MS;
    },
  });

  return {
    query,
    setFollowing: (value) => (following.current = value),
    async showEarlier() {
      const page = await get<TranscriptPage>(withQuery(url, { before: known()[0]?.start }));
      if (page.next === known()[0]?.start) client.setQueryData([url], [page, ...known()]);
    },
  };
}
