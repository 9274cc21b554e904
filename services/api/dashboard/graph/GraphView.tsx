import { Button, Group, Stack, Text } from '@mantine/core';
import { ArrowLeft } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { useParam } from '../client/address.ts';
import { count, counted } from '../parts/format.ts';
import { Diagram } from './Diagram.tsx';
import { groupsOf, MAX_UNGROUPED, type Group as BeadGroup } from './groups.ts';
import { orderOfBeads, orderOfSets, type Edge, type Order } from './order.ts';
import { BEAD_HEIGHT, BeadTile, GROUP_HEIGHT, GroupTile, Legend, type Tile } from './tiles.tsx';

interface Drawing {
  /** Of beads, or where there are groups and none is open, of those. */
  order: Order;
  groups?: BeadGroup[];
  opened?: BeadGroup;
}

function drawingOf(ids: string[], edges: Edge[], member: string | null): Drawing {
  const order = orderOfBeads(ids, edges);
  const groups = ids.length > MAX_UNGROUPED ? groupsOf(order, edges) : [];
  if (groups.length < 2) return { order };
  const opened = groups.find((group) => member !== null && group.ids.includes(member));
  if (opened) return { order: orderOfBeads(opened.ids, edges), opened };
  return { order: orderOfSets(order, new Map(groups.map(({ key, ids }) => [key, ids]))), groups };
}

interface GraphViewProps {
  /** Graphs of one name open at the same place. */
  name: string;
  tiles: Tile[];
  edges: Edge[];
  /** Says what is left out. */
  children?: ReactNode;
}

export function GraphView({ name, tiles, edges, children }: GraphViewProps): ReactNode {
  const [member, open] = useParam('group', { replace: false });
  const byId = new Map(tiles.map((tile) => [tile.id, tile]));
  const shape = JSON.stringify([[...byId.keys()], edges]);
  const { order, groups, opened } = useMemo(
    () => drawingOf([...byId.keys()], edges, member),
    [shape, member],
  );
  const tilesOf = ({ ids }: BeadGroup): Tile[] => ids.flatMap((id) => byId.get(id) ?? []);
  const nameOf = (group: BeadGroup): string => group.name ?? byId.get(group.key)?.title ?? group.key;
  const draw = (id: string): ReactNode => {
    const group = groups?.find(({ key }) => key === id);
    const tile = byId.get(id);
    if (group && group.ids.length > 1)
      return <GroupTile name={nameOf(group)} tiles={tilesOf(group)} onOpen={() => open(id)} />;
    return tile && <BeadTile tile={tile} />;
  };
  return (
    <Stack gap="xs">
      {opened && (
        <Group gap="sm" wrap="nowrap">
          <Button
            variant="default"
            size="xs"
            flex="none"
            leftSection={<ArrowLeft size={14} />}
            onClick={() => open(null)}
          >
            All groups
          </Button>
          <Text size="sm" fw={600} truncate>
            {nameOf(opened)}
          </Text>
        </Group>
      )}
      <Legend tiles={opened ? tilesOf(opened) : tiles} />
      <Diagram
        key={opened?.key}
        name={`${name} ${opened?.key ?? ''}`}
        order={order}
        tileHeight={groups ? GROUP_HEIGHT : BEAD_HEIGHT}
      >
        {draw}
      </Diagram>
      <Text size="xs" c="dimmed" role="note">
        {groups && `In ${counted(groups.length, 'group')}: open one to see its beads. `}
        {opened && `The other ${count(tiles.length - opened.ids.length)} beads are in other groups. `}
        {children} An arrow leads to what comes next, and a parent comes after its children. An arrow that
        others imply is left out.
      </Text>
    </Stack>
  );
}
