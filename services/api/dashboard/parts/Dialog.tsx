import { Modal, type ModalProps } from '@mantine/core';
import { use, type ReactNode } from 'react';
import { Presses } from './PressButton.tsx';

/** The second half of the double click that opened it does not close it. */
export function Dialog(modal: ModalProps): ReactNode {
  return <Modal closeOnClickOutside={!use(Presses).isResting} {...modal} />;
}
