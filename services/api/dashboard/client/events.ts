import { useDocumentVisibility } from '@mantine/hooks';
import { fetchEventSource } from '@microsoft/fetch-event-source';
import { useEffect, useReducer, useState } from 'react';
import { request } from './http.ts';
import { queryClient, STATUS } from './queries.ts';

const EVENTS = '/api/events';
const RECONNECT_MS = 1000;
/** The API sends its status every five seconds at least. A frozen one keeps the stream open, and sends nothing. */
const QUIET_MS = 12_000;
const REST_MS = 300;
/** A page whose reads are slow, such as a search of a huge ledger, rests this many times as long as they took. */
const REST_FACTOR = 4;

let changes = 0;

/** Reads again all that is on the page, one round at a time however fast the changes come. */
async function refresh(): Promise<void> {
  if (changes++ > 0) return;
  for (let seen = 0; seen < changes;) {
    seen = changes;
    const started = performance.now();
    await queryClient.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== STATUS });
    const restMs = Math.max(REST_MS, REST_FACTOR * (performance.now() - started));
    await new Promise((resolve) => setTimeout(resolve, restMs));
  }
  changes = 0;
}

/** Keeps the page current. Returns whether events are arriving, which is undefined at first. */
export function useEvents(): boolean | undefined {
  const [connected, setConnected] = useState<boolean>();
  const [attempt, tryAgain] = useReducer((count: number) => count + 1, 0);
  // A hidden page has no stream, so that many tabs do not use up the browser's connections.
  const isVisible = useDocumentVisibility() === 'visible';
  useEffect(() => {
    if (!isVisible) return;
    const leaving = new AbortController();
    let timer: number | undefined;
    const listen = (): void => {
      clearTimeout(timer);
      timer = window.setTimeout(() => {
        setConnected(false);
        tryAgain();
      }, QUIET_MS);
    };
    listen();
    void fetchEventSource(EVENTS, {
      signal: leaving.signal,
      openWhenHidden: true,
      fetch: (_, init) => request(EVENTS, init),
      onmessage({ event, data }) {
        listen();
        setConnected(true);
        if (event === 'status') queryClient.setQueryData([STATUS], JSON.parse(data));
        void refresh();
      },
      onclose() {
        throw new Error('The stream has ended');
      },
      onerror() {
        setConnected(false);
        return RECONNECT_MS;
      },
    });
    return () => {
      clearTimeout(timer);
      leaving.abort();
    };
  }, [attempt, isVisible]);
  return connected;
}
