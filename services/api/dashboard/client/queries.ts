import { notifications } from '@mantine/notifications';
import {
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import type { Status } from '../../../../shared/reports/schemas.ts';
import type { Page } from '../../schemas/common.ts';
import { get, post, withQuery, type Query } from './http.ts';

export const STATUS = '/api/status';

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

export type List<Item> = UseInfiniteQueryResult<Item[]>;

/** A list that grows a page at a time. An item that has moved from one page to the next shows once. */
export function useList<Item>(url: string, query: Query, keyOf: (item: Item) => string): List<Item> {
  return useInfiniteQuery({
    queryKey: [url, query],
    queryFn: ({ pageParam }) => get<Page<Item>>(withQuery(url, { ...query, offset: pageParam })),
    initialPageParam: 0,
    getNextPageParam: (page) => page.nextOffset,
    placeholderData: (earlier) => earlier,
    select: ({ pages }) => [
      ...new Map(pages.flatMap(({ items }) => items.map((item) => [keyOf(item), item]))).values(),
    ],
  });
}

export const idOf = ({ id }: { id: string }): string => id;

/** A POST whose result is told in a notification. */
export function useAction(url: string, success: string): UseMutationResult<unknown, Error, object | void> {
  return useMutation({
    mutationFn: (body) => post(url, body ?? {}),
    onSuccess: () => void notifications.show({ color: 'teal', message: success }),
    onError: ({ message }) => void notifications.show({ color: 'red', message, autoClose: 10_000 }),
    onSettled: () => queryClient.invalidateQueries(),
  });
}
