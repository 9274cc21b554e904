import { keepPreviousData, QueryClient, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useState } from 'react';
import type { Status } from '../../../../shared/reports/schemas.ts';
import type { BeadDetail } from '../../schemas/beads.ts';
import type { Page } from '../../schemas/common.ts';
import { get, path, withQuery, type Query } from './http.ts';

export const STATUS = '/api/status';
export const MAX_PAGE = 500;

export const queryClient = new QueryClient({
  defaultOptions: {
    // Events bring changes at once. The poll is for what only time changes, and it is also the retry.
    queries: { refetchInterval: 5000, staleTime: 1000, retry: false, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
});

export function useApi<T>(url: string): UseQueryResult<T> {
  return useQuery({ queryKey: [url], queryFn: () => get<T>(url) });
}

export function useStatus(): UseQueryResult<Status> {
  return useApi<Status>(STATUS);
}

export function useBead(id: string): UseQueryResult<BeadDetail> {
  return useApi<BeadDetail>(path`/api/beads/${id}`);
}

export interface List<Item> {
  data: Item[] | undefined;
  error: Error | null;
  hasMore: boolean;
  isGrowing: boolean;
  grow: () => void;
}

/** The first `length` items. One that has moved from one page to the next is kept once. */
async function readList<Item>(
  url: string,
  query: Query,
  length: number,
  keyOf: (item: Item) => string,
): Promise<{ items: Item[]; hasMore: boolean }> {
  const items = new Map<string, Item>();
  let offset: number | null = 0;
  while (offset !== null && offset < length) {
    const limit: number = Math.min(MAX_PAGE, length - offset);
    const page: Page<Item> = await get(withQuery(url, { ...query, offset, limit }));
    for (const item of page.items) items.set(keyOf(item), item);
    offset = page.nextOffset;
  }
  return { items: [...items.values()], hasMore: offset !== null };
}

/** A list that grows by `limit` at a time. Its length is part of what is asked, so no refresh can undo a click. */
export function useList<Item>(
  url: string,
  { limit, ...query }: Query & { limit: number },
  keyOf: (item: Item) => string,
): List<Item> {
  const name = withQuery(url, query);
  const [asked, ask] = useState({ name, length: limit });
  const length = asked.name === name ? asked.length : limit;
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: [name, length],
    queryFn: () => readList(url, query, length, keyOf),
    placeholderData: keepPreviousData,
  });
  return {
    data: data?.items,
    error,
    hasMore: data?.hasMore ?? false,
    isGrowing: isPlaceholderData,
    grow: () => ask({ name, length: length + limit }),
  };
}

export const idOf = ({ id }: { id: string }): string => id;
