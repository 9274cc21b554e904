import { fetchEventSource } from '@microsoft/fetch-event-source';
import { useEffect, useState } from 'react';
import { request } from './http.ts';
import { queryClient, STATUS } from './queries.ts';

const EVENTS = '/api/events';
const RECONNECT_MS = 1000;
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
  useEffect(() => {
    const leaving = new AbortController();
    void fetchEventSource(EVENTS, {
      signal: leaving.signal,
      fetch: (_, init) => request(EVENTS, init),
      onmessage({ event, data }) {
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
    return () => leaving.abort();
  }, []);
  return connected;
}
