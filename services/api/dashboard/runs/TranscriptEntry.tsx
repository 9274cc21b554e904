import { Badge, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { TranscriptEvent } from '../../../../shared/domain/schemas/transcript.ts';
import { counted } from '../parts/format.ts';
import { plain } from '../parts/written.tsx';

const LINES_SHOWN = 8;
const CHARACTERS_SHOWN = 800;

/** A tool's input or result. A long one is folded after its start. */
function ToolText({ text, dimmed }: { text: string; dimmed?: boolean }): ReactNode {
  const whole = plain(text).trimEnd();
  const start = whole.slice(0, CHARACTERS_SHOWN).split('\n', LINES_SHOWN).join('\n');
  const rest = whole.slice(start.length).replace(/^\n/, '');
  return (
    <Text component="div" ff="monospace" size="xs" c={dimmed ? 'dimmed' : undefined} className="written">
      {start || '(no output)'}
      {rest && (
        <details>
          <summary>{counted(rest.split('\n').length, 'more line')}</summary>
          {rest}
        </details>
      )}
    </Text>
  );
}

function Labelled({
  label,
  color,
  children,
}: {
  label: string;
  color: string;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="transcript-entry">
      <Badge color={color} size="sm" tt="none" maw="100%">
        {label}
      </Badge>
      {children}
    </div>
  );
}

function Prose({ text, dimmed }: { text: string; dimmed?: boolean }): ReactNode {
  return (
    <Text size="sm" c={dimmed ? 'dimmed' : undefined} className="written">
      {plain(text).trim()}
    </Text>
  );
}

const SPEAKERS = {
  message: { label: 'Agent', color: 'indigo' },
  thought: { label: 'Thinks', color: 'gray' },
  note: { label: 'Told', color: 'teal' },
  warning: { label: 'Warning', color: 'orange' },
};

export function TranscriptEntry({ event }: { event: TranscriptEvent }): ReactNode {
  switch (event.type) {
    case 'message':
    case 'thought':
    case 'note':
    case 'warning':
      return (
        <Labelled {...SPEAKERS[event.type]}>
          <Prose text={event.text} dimmed={event.type === 'thought'} />
        </Labelled>
      );
    case 'tool_call':
      return (
        <Labelled label={event.name} color="gray">
          <ToolText text={event.text} />
        </Labelled>
      );
    case 'tool_result':
      return (
        <div className="transcript-result" data-failed={event.failed || undefined}>
          {event.failed && (
            <Text size="xs" fw={600}>
              Failed
            </Text>
          )}
          <ToolText text={event.text} dimmed />
        </div>
      );
    case 'denial':
      return (
        <Labelled label={`Denied: ${event.name}`} color="red">
          <Prose text={event.text} />
        </Labelled>
      );
    case 'check':
      return (
        <Labelled label="Check" color="grape">
          <div className="transcript-output written">{plain(event.text).trim()}</div>
        </Labelled>
      );
    case 'output':
      return <span className="transcript-output written">{plain(event.text)}</span>;
    case 'usage':
      // The run's heading shows it.
      return null;
  }
}
