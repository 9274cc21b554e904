import { Button, Group, Modal, Text, Textarea, type ButtonProps } from '@mantine/core';
import { getHotkeyHandler, useDisclosure, useInputState } from '@mantine/hooks';
import { CircleStop, RotateCcw, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { path } from '../client/http.ts';
import { useAction } from '../client/queries.ts';

interface ActionProps extends ButtonProps {
  url: string;
  success: string;
  icon: LucideIcon;
  body?: object;
}

export function ActionButton({ url, success, icon: Icon, body, ...button }: ActionProps): ReactNode {
  const action = useAction(url, success);
  // A button that is disabled while it waits would drop the keyboard's focus.
  const act = (): void => (action.isPending ? undefined : action.mutate(body));
  return (
    <Button
      variant="default"
      size="xs"
      leftSection={<Icon size={14} />}
      aria-busy={action.isPending}
      onClick={act}
      {...button}
    />
  );
}

export function RetryButton({ id }: { id: string }): ReactNode {
  return (
    <ActionButton
      url={path`/api/beads/${id}/retry`}
      success={`${id} will be tried again.`}
      icon={RotateCcw}
      variant="filled"
      flex="none"
    >
      Retry
    </ActionButton>
  );
}

interface ConfirmProps extends Omit<ActionProps, 'children' | 'body'> {
  label: string;
  question: string;
  /** The text of the button that agrees. */
  consent: string;
  children: ReactNode;
}

/** Asks first. Its children say what will happen. */
export function ConfirmButton({
  url,
  success,
  icon: Icon,
  label,
  question,
  consent,
  children,
}: ConfirmProps): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  const action = useAction(url, success);
  return (
    <>
      <Button variant="default" size="xs" leftSection={<Icon size={14} />} onClick={open}>
        {label}
      </Button>
      <Modal opened={opened} onClose={close} title={question} closeButtonProps={{ 'aria-label': 'Close' }}>
        <Text size="sm">{children}</Text>
        <Group justify="end" mt="md" gap="xs">
          <Button variant="default" onClick={close} data-autofocus>
            Leave it
          </Button>
          <Button
            color="red"
            loading={action.isPending}
            onClick={() => action.mutate(undefined, { onSettled: close })}
          >
            {consent}
          </Button>
        </Group>
      </Modal>
    </>
  );
}

export function CancelButton({ of, id }: { of: 'bead' | 'run'; id: string }): ReactNode {
  return (
    <ConfirmButton
      url={path`/api/${of}s/${id}/cancel`}
      success={`Cancelled ${id}.`}
      icon={CircleStop}
      label="Cancel"
      question={`Cancel ${id}?`}
      consent={`Cancel the ${of}`}
    >
      A running agent is stopped and its work is kept. The bead stays parked until you retry it.
    </ConfirmButton>
  );
}

export function TextForm({
  url,
  success,
  label,
  verb,
}: Record<'url' | 'success' | 'label' | 'verb', string>): ReactNode {
  const [text, setText] = useInputState('');
  const action = useAction(url, success);
  const send = (): void => {
    if (text.trim() && !action.isPending) action.mutate({ text }, { onSuccess: () => setText('') });
  };
  return (
    <Group gap="xs" align="end" wrap="nowrap">
      <Textarea
        aria-label={label}
        placeholder={label}
        autosize
        maxRows={10}
        flex={1}
        value={text}
        onChange={setText}
        onKeyDown={getHotkeyHandler([['mod+Enter', send]])}
      />
      <Button loading={action.isPending} disabled={!text.trim()} onClick={send}>
        {verb}
      </Button>
    </Group>
  );
}

export function AnswerForm({ id }: { id: string }): ReactNode {
  return (
    <TextForm
      url={path`/api/beads/${id}/answer`}
      success={`Answered ${id}.`}
      label="Your answer"
      verb="Answer"
    />
  );
}

export function TellForm({ id }: { id: string }): ReactNode {
  const success = `The agent of ${id} will see this before its work lands.`;
  return (
    <TextForm url={path`/api/beads/${id}/tell`} success={success} label="A note for the agent" verb="Tell" />
  );
}
