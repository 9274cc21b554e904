import { ColorSwatch, Group, Progress, Text, UnstyledButton } from '@mantine/core';
import type { CSSProperties, ReactNode } from 'react';
import { Link } from 'wouter';
import type { Card } from '../../schemas/beads.ts';
import { path } from '../client/http.ts';
import { BEAD_LOOKS, lookOf, type Look } from '../parts/badges.tsx';
import { count, counted } from '../parts/format.ts';

/** A bead, or an item of a plan that is no bead yet. */
export interface Tile {
  id: string;
  title: string;
  /** Above the title. */
  note: string;
  look: Look;
  href?: string;
  isCurrent?: boolean;
}

export function tileOf(bead: Card): Tile {
  return { id: bead.id, title: bead.title, note: bead.id, look: lookOf(bead), href: path`/beads/${bead.id}` };
}

export const BEAD_HEIGHT = 64;
export const GROUP_HEIGHT = 98;

const tinted = (color: string): CSSProperties =>
  ({ '--state': `var(--mantine-color-${color}-${color === 'gray' ? 5 : 6})` }) as CSSProperties;

function tally(tiles: Tile[]): [Look, number][] {
  return [...Map.groupBy(tiles, ({ look }) => look)]
    .map(([look, { length }]): [Look, number] => [look, length])
    .sort(([a], [b]) => BEAD_LOOKS.indexOf(a) - BEAD_LOOKS.indexOf(b));
}

export function BeadTile({ tile: { title, note, look, href, isCurrent } }: { tile: Tile }): ReactNode {
  const content = (
    <>
      <Group gap={6} wrap="nowrap" justify="space-between">
        <Text fz={11} c="dimmed" truncate>
          {note}
        </Text>
        <Text fz={11} fw={600} c={`var(--mantine-color-${look.color}-light-color)`} flex="none">
          {look.label}
        </Text>
      </Group>
      <Text fz={13} fw={500} lh={1.3} lineClamp={2}>
        {title}
      </Text>
    </>
  );
  const shared = { title, style: tinted(look.color) };
  return href ? (
    <Link href={href} className="tile linked" aria-current={isCurrent} {...shared}>
      {content}
    </Link>
  ) : (
    <div className="tile written" {...shared}>
      {content}
    </div>
  );
}

interface GroupTileProps {
  name: string;
  tiles: Tile[];
  onOpen: () => void;
}

/** It takes the colour of the state that most calls for attention. */
export function GroupTile({ name, tiles, onOpen }: GroupTileProps): ReactNode {
  const counts = tally(tiles);
  const states = counts.map(([{ label }, n]) => `${count(n)} ${label.toLowerCase()}`).join(', ');
  const [first] = tiles.filter(({ title }) => title !== name);
  return (
    <UnstyledButton className="tile linked" style={tinted(counts[0]?.[0].color ?? 'gray')} onClick={onOpen}>
      <Text span fz={13} fw={600} truncate w="100%" title={name}>
        {name}
      </Text>
      <Text span fz={11} c="dimmed" truncate w="100%">
        {counted(tiles.length, 'bead')}
        {first && `: ${first.title}, …`}
      </Text>
      <Progress.Root w="100%" my={6} flex="none" aria-hidden>
        {counts.toReversed().map(([{ label, color }, n]) => (
          <Progress.Section
            key={label}
            value={(100 * n) / tiles.length}
            color={`${color}.5`}
            withAria={false}
          />
        ))}
      </Progress.Root>
      <Text span fz={11} lh={1.35} lineClamp={2} title={states}>
        {states}
      </Text>
    </UnstyledButton>
  );
}

/** A narrow screen leaves out the states' names, which the tiles have too. */
export function Legend({ tiles }: { tiles: Tile[] }): ReactNode {
  return (
    <Group role="status" aria-label="Beads by state" gap="0 1rem">
      <Text size="sm" fw={600} flex="none">
        {counted(tiles.length, 'bead')}
      </Text>
      {tally(tiles).map(([{ label, color }, n]) => (
        <Group key={label} gap={6} wrap="nowrap" flex="none" title={label}>
          <ColorSwatch size={10} color="var(--state)" style={tinted(color)} withShadow={false} />
          <Text size="sm" className="figure">
            {count(n)}{' '}
            <Text span inherit visibleFrom="sm">
              {label.toLowerCase()}
            </Text>
          </Text>
        </Group>
      ))}
    </Group>
  );
}
