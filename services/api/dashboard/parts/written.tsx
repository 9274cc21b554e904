// Text that a person, an agent or a program wrote, which may be long and may be meant for a terminal.
import { Anchor, Spoiler } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import stripAnsi from 'strip-ansi';

/** Without a terminal's colours. A line that was to be written over stays a line of its own. */
export function plain(text: string): string {
  return stripAnsi(text).replace(/\r+\n?/g, '\n');
}

/** Folded after its start. */
export function Words({ height = 130, children }: { height?: number; children: string }): ReactNode {
  return (
    <Spoiler maxHeight={height} showLabel="Show all" hideLabel="Show less" fz="sm" className="written">
      {plain(children)}
    </Spoiler>
  );
}

/** What a program printed, out of the way until it is asked for. */
export function Output({ children }: { children: string }): ReactNode {
  const [isShown, { toggle }] = useDisclosure();
  return (
    <div>
      <Anchor
        component="button"
        type="button"
        size="sm"
        c="inherit"
        underline="always"
        aria-expanded={isShown}
        onClick={toggle}
      >
        {isShown ? 'Hide its output' : 'Show its output'}
      </Anchor>
      {isShown && (
        <div className="listing written" tabIndex={0}>
          {plain(children).trimEnd()}
        </div>
      )}
    </div>
  );
}

/** A failure's message: its first line, and then the output that it quotes. */
export function Failure({ children }: { children: string }): ReactNode {
  const [first = '', ...rest] = plain(children).trim().split('\n');
  return (
    <div className="written">
      {first.replace(/:$/, '.')}
      {rest.length > 0 && <Output>{rest.join('\n')}</Output>}
    </div>
  );
}
