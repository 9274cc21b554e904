import { ActionIcon, Spoiler, Table, Text } from '@mantine/core';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Evidence } from '../../schemas/runs.ts';
import { showFault } from '../client/action.ts';
import { request } from '../client/http.ts';
import { size } from '../parts/format.ts';

/** A plain link could not carry the ticket. The blob keeps the API's type, which no browser renders. */
async function download(name: string, sha256: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(`/api/evidence/${sha256}`)).blob());
  Object.assign(document.createElement('a'), { href, download: name.split('/').at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function Row({ name, sha256, note }: { name: string; sha256: string; note: string }): ReactNode {
  const save = (): void => void download(name, sha256).catch(showFault);
  return (
    <Table.Tr>
      <Table.Td pl={0}>
        <Text size="sm" fw={500} className="written">
          {name}
        </Text>
        <Text size="xs" c="dimmed" ff="monospace" truncate title={sha256}>
          {sha256}
        </Text>
      </Table.Td>
      <Table.Td w={80} ta="right" c="dimmed" className="figure">
        {note}
      </Table.Td>
      <Table.Td w={50} pr={0} ta="right">
        <ActionIcon variant="default" aria-label={`Download ${name}`} onClick={save}>
          <Download size={14} />
        </ActionIcon>
      </Table.Td>
    </Table.Tr>
  );
}

export function EvidenceList({ evidence: { records, artifacts } }: { evidence: Evidence }): ReactNode {
  return (
    <Spoiler maxHeight={460} showLabel="Show all" hideLabel="Show less" fz="sm">
      <Text size="xs" c="dimmed">
        {records.length > 0
          ? 'Sealed. The record names each file by its SHA-256, and is chained to the record before it.'
          : 'Not sealed yet: that happens when the run ends.'}
      </Text>
      <Table layout="fixed">
        <Table.Tbody>
          {records.map(({ seq, sha256 }) => (
            <Row key={seq} name={`record-${seq}.json`} sha256={sha256} note="record" />
          ))}
          {artifacts.map(({ name, sha256, sizeBytes, rescued }) => (
            <Row
              key={name + sha256}
              name={name}
              sha256={sha256}
              note={`${rescued ? 'rescued, ' : ''}${size(sizeBytes)}`}
            />
          ))}
        </Table.Tbody>
      </Table>
    </Spoiler>
  );
}
