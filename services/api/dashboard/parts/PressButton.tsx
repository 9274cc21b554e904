// An action changes the page at once, so the second half of a double click could land on another action: Resume
// where Pause was, or the next bead's Retry. So after any press, every such button rests for a moment.
import { Button, type ButtonProps } from '@mantine/core';
import { useDisclosure, useTimeout } from '@mantine/hooks';
import type { LucideIcon } from 'lucide-react';
import { createContext, use, type MouseEvent, type ReactNode } from 'react';

const DOUBLE_CLICK_MS = 500;

export const Presses = createContext({ isResting: false, rest: (): void => undefined });

export function PressGuard({ children }: { children: ReactNode }): ReactNode {
  const [isResting, { open, close }] = useDisclosure();
  const { start } = useTimeout(close, DOUBLE_CLICK_MS);
  const rest = (): void => {
    open();
    start();
  };
  return <Presses value={{ isResting, rest }}>{children}</Presses>;
}

export interface PressProps extends ButtonProps {
  icon?: LucideIcon;
  isPending?: boolean;
  /** Enter in a field of its form presses a `submit` button. */
  type?: 'submit';
  onPress: () => void;
}

/** It is never `disabled` while it waits, since that would drop the keyboard's focus. */
export function PressButton({ icon: Icon, isPending, onPress, ...button }: PressProps): ReactNode {
  const { isResting, rest } = use(Presses);
  const press = (event: MouseEvent<HTMLButtonElement>): void => {
    event.preventDefault();
    // `detail` counts the clicks of a double click, however slow the user's system allows that to be.
    if (isResting || isPending || event.detail > 1) return;
    if (button.type && !event.currentTarget.form?.reportValidity()) return;
    rest();
    onPress();
  };
  return (
    <Button
      flex="none"
      leftSection={Icon && <Icon size={14} />}
      aria-busy={isPending}
      aria-disabled={isResting || isPending}
      onClick={press}
      {...button}
    />
  );
}
