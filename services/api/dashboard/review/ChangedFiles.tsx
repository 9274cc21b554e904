import { Accordion, Badge, Group, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import type { ChangedFile } from '../../../../shared/reports/review-schemas.ts';
import { escapeControls } from '../../../../shared/support/text.ts';
import { Patch } from '../parts/Patch.tsx';

/** A large change starts with only its first files open, so that the page stays quick on a phone. */
const OPEN_LINES = 2000;

function openAtFirst(files: ChangedFile[]): string[] {
  let lines = 0;
  return files
    .filter(
      (file) => file.protected || (!file.generated && (lines += file.added + file.removed + 10) < OPEN_LINES),
    )
    .map(({ path }) => path);
}

/** The heading names the file already. What the header says of a rename, a mode or a binary file stays. */
function withoutNames(patch: string): string {
  return patch
    .replace(/^[^]*?(?=\n@@|$)/, (header) =>
      header.replace(/^(?:diff --git|index|---|\+\+\+) .*\n?/gm, '').trim(),
    )
    .trimStart();
}

export function ChangedFiles({ files }: { files: ChangedFile[] }): ReactNode {
  const [open, setOpen] = useState(() => openAtFirst(files));
  return (
    <Accordion
      multiple
      value={open}
      onChange={setOpen}
      chevronPosition="left"
      transitionDuration={0}
      styles={{ content: { padding: '0 0 12px' }, control: { paddingInline: 0 } }}
    >
      {files.map((file, index) => (
        <Accordion.Item key={index} value={file.path}>
          <Accordion.Control>
            <Group gap="xs">
              <Text size="sm" fw={500} className="written">
                {escapeControls(file.path)}
              </Text>
              <Text size="xs" c="dimmed">
                {file.status !== 'changed' && `${file.status} · `}+{file.added} −{file.removed}
              </Text>
              {file.protected && <Badge color="red">Protected</Badge>}
              {file.generated && <Badge color="gray">Generated</Badge>}
            </Group>
          </Accordion.Control>
          <Accordion.Panel>
            {open.includes(file.path) && <Patch text={withoutNames(file.patch)} />}
          </Accordion.Panel>
        </Accordion.Item>
      ))}
    </Accordion>
  );
}
