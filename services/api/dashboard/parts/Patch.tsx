import { Text } from '@mantine/core';
import type { CSSProperties, ReactNode } from 'react';
import { escapeControls } from '../../../../shared/support/text.ts';
import { count } from './format.ts';

const MAX_LINES = 3000;

const STYLES: [RegExp, CSSProperties][] = [
  [/^diff /, { fontWeight: 700 }],
  [/^(@@|index |--- (a\/|\/dev)|\+\+\+ (b\/|\/dev))/, { color: 'var(--mantine-color-dimmed)' }],
  [/^\+/, { background: 'var(--mantine-color-teal-light)' }],
  [/^-/, { background: 'var(--mantine-color-red-light)' }],
];

export function Patch({ text }: { text: string }): ReactNode {
  // A change of writing direction would show the reviewer other code than is merged.
  const lines = escapeControls(text).trimEnd().split('\n');
  return (
    <>
      <div className="listing written" tabIndex={0}>
        {lines.slice(0, MAX_LINES).map((line, index) => (
          <div key={index} style={STYLES.find(([pattern]) => pattern.test(line))?.[1]}>
            {line || ' '}
          </div>
        ))}
      </div>
      {lines.length > MAX_LINES && (
        <Text size="xs" c="dimmed" mt="xs">
          The first {count(MAX_LINES)} of {count(lines.length)} lines. The whole is in the run’s evidence.
        </Text>
      )}
    </>
  );
}
