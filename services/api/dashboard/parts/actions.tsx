// The three ways to ask for an action. Each sends the `version` that its user saw, and Rouse refuses one that is stale.
import { Button, Group, Stack, Text, Textarea } from '@mantine/core';
import { getHotkeyHandler, useDisclosure } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { useAction } from '../client/action.ts';
import { useDraft } from '../client/draft.ts';
import { Dialog } from './Dialog.tsx';
import { PressButton, type PressProps } from './PressButton.tsx';

interface Verb {
  url: string;
  label: string;
  success: string;
}

interface ActionProps extends Verb, Omit<PressProps, 'onPress' | 'children'> {
  /** Undefined only where `url` itself names all that the action rests on. */
  version: string | undefined;
  body?: object;
}

const SMALL = { variant: 'default', size: 'xs' };

export function ActionButton({ url, label, success, version, body, ...button }: ActionProps): ReactNode {
  const { run, isPending } = useAction(url, { success });
  return (
    <PressButton
      {...SMALL}
      {...button}
      isPending={isPending}
      onPress={() => run({ ...body, expected: version })}
    >
      {label}
    </PressButton>
  );
}

interface ConfirmProps extends ActionProps {
  question: string;
  /** The text of the button that agrees, and its colour. */
  consent: string;
  color?: string;
  onDone?: () => void;
  children: ReactNode;
}

/** Asks first. Its children say what will happen, and the state is that in which it was opened. */
export function ConfirmButton(props: ConfirmProps): ReactNode {
  const { url, label, success, version, body, question, consent, color, onDone, children, ...button } = props;
  const [opened, { open, close }] = useDisclosure();
  const [expected, expect] = useState(version);
  const onSuccess = (): void => {
    close();
    onDone?.();
  };
  const { run, isPending } = useAction(url, { success, onSuccess, onConflict: close });
  const ask = (): void => {
    expect(version);
    open();
  };
  return (
    <>
      <PressButton {...SMALL} {...button} onPress={ask}>
        {label}
      </PressButton>
      <Dialog opened={opened} onClose={close} title={question}>
        <Stack gap="xs" className="written">
          {children}
        </Stack>
        <Group justify="end" mt="md" gap="xs">
          <Button variant="default" onClick={close} data-autofocus>
            Leave it
          </Button>
          <PressButton color={color} isPending={isPending} onPress={() => run({ ...body, expected })}>
            {consent}
          </PressButton>
        </Group>
      </Dialog>
    </>
  );
}

interface TextFormProps {
  /** Forms of one name share their draft. */
  name: string;
  label: string;
  version: string;
  /** Ctrl+Enter is the first. */
  verbs: [Verb] | [Verb, Verb];
  note?: ReactNode;
}

/** The state is that in which its user began to type. After a refusal the text stays, and can be sent as things now are. */
export function TextForm({ name, label, version, verbs, note }: TextFormProps): ReactNode {
  const [{ text, began }, change, discard] = useDraft(name, { text: '', began: '' });
  const [first, second = first] = verbs;
  const afterwards = { onSuccess: discard, onConflict: () => change({ began: '' }) };
  const actions = [
    useAction(first.url, { ...first, ...afterwards }),
    useAction(second.url, { ...second, ...afterwards }),
  ];
  const isPending = actions.some((action) => action.isPending);
  const send = (index: number): void => {
    if (text.trim() && !isPending) actions[index]?.run({ text, expected: began || version });
  };
  return (
    <Stack gap={6}>
      <Textarea
        aria-label={label}
        placeholder={label}
        autosize
        maxRows={10}
        readOnly={isPending}
        value={text}
        onChange={({ target }) => change({ text: target.value, began: (text && began) || version })}
        onKeyDown={getHotkeyHandler([['mod+Enter', () => send(0)]])}
      />
      <Group gap="xs" justify="end">
        <Text size="xs" c="dimmed" flex="1 1 12rem">
          {note}
        </Text>
        <Group gap="xs">
          {verbs.map((verb, index) => (
            <PressButton
              key={verb.url}
              size="xs"
              variant={index === 0 ? 'filled' : 'default'}
              disabled={!text.trim()}
              isPending={isPending}
              onPress={() => send(index)}
            >
              {verb.label}
            </PressButton>
          ))}
        </Group>
      </Group>
    </Stack>
  );
}
