import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Card } from '../../schemas/beads.ts';
import type { Run } from '../../schemas/runs.ts';

export interface Look {
  label: string;
  color: string;
}

export const STATES: Record<Card['state'], Look> = {
  ready: { label: 'Ready', color: 'blue' },
  claimed: { label: 'In progress', color: 'violet' },
  blocked: { label: 'Blocked', color: 'gray' },
  done: { label: 'Done', color: 'teal' },
  other: { label: 'Not work', color: 'gray' },
};

export const OUTCOMES: Record<NonNullable<Run['outcome']>, Look> = {
  done: { label: 'Done', color: 'teal' },
  submitted: { label: 'Landing', color: 'cyan' },
  returned: { label: 'Sent back', color: 'indigo' },
  reverted: { label: 'Reverted', color: 'orange' },
  'handed-off': { label: 'Handed off', color: 'blue' },
  waiting: { label: 'Asked', color: 'orange' },
  failed: { label: 'Failed', color: 'red' },
  paused: { label: 'Paused', color: 'yellow' },
  interrupted: { label: 'Interrupted', color: 'grape' },
  cancelled: { label: 'Cancelled', color: 'gray' },
};

const PARKED: Look = { label: 'Parked', color: 'red' };
const ASKING: Look = { label: 'Question', color: 'orange' };
const UNROUTED: Look = { label: 'No agent', color: 'yellow' };
/** Of a bead that nothing blocks, but which is no work itself: its children are. */
export const PARENT: Look = { label: 'Parent', color: 'gray' };
/** Of a plan's items. */
export const NEW: Look = { label: 'New', color: 'indigo' };
export const EXISTING: Look = { label: 'Added before', color: 'gray' };

/** Those that most call for attention come first. */
export const BEAD_LOOKS = [
  PARKED,
  ASKING,
  UNROUTED,
  NEW,
  STATES.claimed,
  STATES.ready,
  STATES.blocked,
  PARENT,
  EXISTING,
  STATES.done,
  STATES.other,
];

export function lookOf({ state, asking, parked, unrouted }: Card): Look {
  if (parked) return PARKED;
  if (asking) return ASKING;
  return unrouted ? UNROUTED : STATES[state];
}

export function Mark({ label, color }: Look): ReactNode {
  return (
    <Badge color={color} flex="none" miw="max-content">
      {label}
    </Badge>
  );
}

export function BeadBadge({ bead }: { bead: Card }): ReactNode {
  return <Mark {...lookOf(bead)} />;
}

export function RunBadge({ run: { outcome, state } }: { run: Run }): ReactNode {
  if (outcome) return <Mark {...OUTCOMES[outcome]} />;
  return state === 'created' ? <Mark label="Queued" color="blue" /> : <Mark label="Running" color="violet" />;
}

export function Labels({ labels }: { labels: string[] }): ReactNode {
  return labels.map((label) => (
    <Badge key={label} variant="default" size="sm" fz={11} maw={140}>
      {label}
    </Badge>
  ));
}
