// Pausing and resuming. A resume spends money, so it says how much.
import { List, Text } from '@mantine/core';
import { Pause, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import type { OnResume, RoleStatus, Status } from '../../../../shared/reports/schemas.ts';
import { path } from '../client/http.ts';
import { Ago } from '../parts/Ago.tsx';
import { ActionButton, ConfirmButton } from '../parts/actions.tsx';
import { limitsOf } from '../parts/spending.ts';
import { Failure } from '../parts/written.tsx';

type Role = Pick<RoleStatus, 'role' | 'version' | 'pause' | 'onResume'>;

function costOfResume({ fresh, allowance }: OnResume): string {
  const limits = limitsOf(allowance);
  if (fresh) return `Resuming grants it ${limits} more for today.`;
  return limits ? `Once resumed, it may spend up to ${limits} today.` : 'It has no daily budget.';
}

export function PauseReason({ pause, onResume }: Role): ReactNode {
  if (!pause) return null;
  return (
    <>
      <Failure>{pause.reason.replace(/^[^\n]*[^.!?…\n]$/, '$&.')}</Failure>
      {pause.until !== undefined && (
        <>
          It tries again <Ago time={pause.until} />.{' '}
        </>
      )}
      {onResume && costOfResume(onResume)}
    </>
  );
}

export function RoleButton({ role, version, pause, onResume }: Role): ReactNode {
  const route = (verb: string): string => path`/api/roles/${role}/${verb}`;
  const resume = {
    url: route('resume'),
    version,
    label: 'Resume',
    success: `Resumed ${role}.`,
    icon: Play,
    variant: 'filled',
  };
  if (!pause)
    return (
      <ActionButton
        url={route('pause')}
        version={version}
        label="Pause"
        success={`Paused ${role}. Its live runs go on.`}
        icon={Pause}
      />
    );
  if (!onResume?.fresh) return <ActionButton {...resume} />;
  return (
    <ConfirmButton {...resume} question={`Give ${role} a new budget?`} consent="Grant it, and resume">
      {role} has spent its daily budget. {costOfResume(onResume)}
    </ConfirmButton>
  );
}

export function EveryRoleButton({ roles, rolesVersion: version }: Status): ReactNode {
  if (!roles.every(({ pause }) => pause))
    return (
      <ActionButton
        url="/api/pause"
        version={version}
        label="Pause all"
        success="Paused every role. Live runs go on."
        icon={Pause}
        variant="subtle"
      />
    );
  return (
    <ConfirmButton
      url="/api/resume"
      version={version}
      label="Resume all"
      success="Resumed every role that is within its budget."
      icon={Play}
      variant="subtle"
      question="Resume every role?"
      consent="Resume them"
    >
      <List size="sm">
        {roles.map(({ role, onResume }) => (
          <List.Item key={role}>
            <Text span inherit fw={600}>
              {role}.
            </Text>{' '}
            {onResume?.fresh
              ? 'It has spent its budget, and stays paused.'
              : onResume && costOfResume(onResume)}
          </List.Item>
        ))}
      </List>
    </ConfirmButton>
  );
}
