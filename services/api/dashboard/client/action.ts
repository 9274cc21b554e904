// All that the dashboard asks Rouse to do goes through `useAction`, which makes it safe to ask twice.
import { randomId } from '@mantine/hooks';
import { notifications } from '@mantine/notifications';
import { useMutation } from '@tanstack/react-query';
import { post, problemOf } from './http.ts';
import { queryClient } from './queries.ts';

const FAULT_SHOWN_MS = 20_000;

export const newKey = (): string => randomId(`${Date.now()}-`);

/** A request keeps its Idempotency-Key until it is answered, so sending it again after a lost reply does it once. */
export async function postOnce<Result>(url: string, body: object): Promise<Result> {
  const name = `rouse-key ${url}`;
  const key = sessionStorage.getItem(name) ?? newKey();
  sessionStorage.setItem(name, key);
  try {
    const result = await post<Result>(url, body, { 'idempotency-key': key });
    sessionStorage.removeItem(name);
    return result;
  } catch (error) {
    if (problemOf(error)?.code !== 'unavailable') sessionStorage.removeItem(name);
    throw error;
  }
}

export function showFault(error: Error, id?: string): void {
  const isLost = problemOf(error)?.code === 'unavailable';
  notifications.show({
    id,
    color: 'red',
    title: isLost ? 'No answer' : 'Not done',
    message: isLost ? `${error.message} It is safe to try again.` : error.message,
    autoClose: FAULT_SHOWN_MS,
  });
}

interface Options<Result> {
  success: string;
  /** Runs even if the action has taken its own button off the page. */
  onSuccess?: (result: Result) => void;
  /** The state that the user saw has changed. The page has been read again by now. */
  onConflict?: () => void;
  /** The form shows what is wrong with these fields itself. */
  fields?: string[];
  send?: (url: string, body: object) => Promise<Result>;
}

export interface Action {
  run: (body: object) => void;
  isPending: boolean;
  errorOn: (field: string) => string | undefined;
}

const fieldOf = (error: unknown): string => problemOf(error)?.field?.split('.')[0] ?? '';

export function useAction<Result>(
  url: string,
  { success, onSuccess, onConflict, fields = [], send = postOnce }: Options<Result>,
): Action {
  const { mutate, isPending, error } = useMutation({
    mutationFn: (body: object) => send(url, body),
    onMutate: () => void notifications.hide(url),
    async onSuccess(result) {
      notifications.show({ color: 'teal', message: success, withCloseButton: false });
      onSuccess?.(result);
      await queryClient.invalidateQueries();
    },
    async onError(error) {
      if (!fields.includes(fieldOf(error))) showFault(error, url);
      if (problemOf(error)?.code !== 'conflict') return;
      await queryClient.invalidateQueries();
      onConflict?.();
    },
  });
  return {
    run: (body) => (isPending ? undefined : mutate(body)),
    isPending,
    errorOn: (field) => (fieldOf(error) === field ? error?.message : undefined),
  };
}
