import { Button } from '@mantine/core';
import { SquareTerminal } from 'lucide-react';
import { memo, useLayoutEffect, useRef, type ReactNode } from 'react';
import type { TranscriptPage } from '../../../../shared/domain/schemas/transcript.ts';
import { showFault } from '../client/action.ts';
import { Empty, Loaded } from '../parts/states.tsx';
import './transcript.css';
import { TranscriptEntry } from './TranscriptEntry.tsx';
import { useTranscript } from './useTranscript.ts';

const NEAR_THE_END_PX = 24;

/** A page never changes, so new output leaves it, and any selection in it, alone. */
const Entries = memo(function Entries({ page }: { page: TranscriptPage }): ReactNode {
  return page.events.map((event, index) => <TranscriptEntry key={index} event={event} />);
});

interface FollowerProps {
  pages: TranscriptPage[];
  onFollowing: (following: boolean) => void;
  onEarlier: () => Promise<void>;
}

/** Stays at the end as the run goes on, unless the reader has scrolled away from it. */
function Follower({ pages, onFollowing, onEarlier }: FollowerProps): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(true);
  const follow = (following: boolean): void => onFollowing((isFollowing.current = following));
  useLayoutEffect(() => {
    if (isFollowing.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [pages]);
  const showEarlier = (): void => {
    follow(false);
    onEarlier().catch(showFault);
  };
  return (
    <div
      ref={box}
      role="log"
      aria-label="Transcript"
      tabIndex={0}
      className="listing transcript"
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
        follow(scrollHeight - scrollTop - clientHeight < NEAR_THE_END_PX)
      }
    >
      {Boolean(pages[0]?.start) && (
        <Button variant="default" size="xs" display="block" mb="xs" onClick={showEarlier}>
          Show earlier
        </Button>
      )}
      {pages.map((page) => (
        <Entries key={`${page.start} ${page.next}`} page={page} />
      ))}
    </div>
  );
}

export function Transcript({ runId }: { runId: string }): ReactNode {
  const { query, showEarlier, setFollowing } = useTranscript(runId);
  return (
    <Loaded query={query}>
      {(pages) =>
        pages.some(({ events }) => events.length > 0) ? (
          <Follower pages={pages} onFollowing={setFollowing} onEarlier={showEarlier} />
        ) : (
          <Empty
            icon={SquareTerminal}
            title={pages.at(-1)?.done ? 'This run printed nothing' : 'No output yet'}
          />
        )
      }
    </Loaded>
  );
}
