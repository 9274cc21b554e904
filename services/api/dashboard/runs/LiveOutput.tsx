import { useQuery } from '@tanstack/react-query';
import { SquareTerminal } from 'lucide-react';
import { useLayoutEffect, useRef, type ReactNode } from 'react';
import stripAnsi from 'strip-ansi';
import type { Output } from '../../../../shared/reports/schemas.ts';
import { get, path, withQuery } from '../client/http.ts';
import { Empty, Loaded } from '../parts/states.tsx';

const POLL_MS = 400;
const NEAR_THE_END_PX = 24;

/** Stays at the end as text arrives, unless the reader has scrolled away from it. */
function Follower({ text }: { text: string }): ReactNode {
  const box = useRef<HTMLPreElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (isFollowing.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  return (
    <pre
      ref={box}
      role="log"
      aria-label="Output"
      tabIndex={0}
      className="listing written"
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isFollowing.current = scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX;
      }}
    >
      {stripAnsi(text)}
    </pre>
  );
}

export function LiveOutput({ runId }: { runId: string }): ReactNode {
  const url = path`/api/runs/${runId}/output`;
  const query = useQuery({
    queryKey: [url],
    async queryFn({ client, queryKey }): Promise<Output> {
      const earlier = client.getQueryData<Output>(queryKey);
      if (earlier?.done) return earlier;
      const more = await get<Output>(withQuery(url, { from: earlier?.next }));
      return { ...more, text: (earlier?.text ?? '') + more.text };
    },
    refetchInterval: ({ state }) => (state.data?.done ? false : POLL_MS),
  });
  return (
    <Loaded query={query}>
      {({ text, done }) =>
        text ? (
          <Follower text={text} />
        ) : (
          <Empty icon={SquareTerminal} title={done ? 'This run printed nothing' : 'No output yet'} />
        )
      }
    </Loaded>
  );
}
