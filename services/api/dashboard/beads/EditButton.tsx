import { useDisclosure } from '@mantine/hooks';
import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import type { BeadDetail } from '../../schemas/beads.ts';
import { useAction } from '../client/action.ts';
import { useDraft } from '../client/draft.ts';
import { useBead } from '../client/queries.ts';
import { Dialog } from '../parts/Dialog.tsx';
import { PressButton } from '../parts/PressButton.tsx';
import { Loaded } from '../parts/states.tsx';
import { BeadForm, BLANK_FIELDS, changesTo, fieldsOf, type Fields } from './BeadForm.tsx';
import { routeOf } from './steering.tsx';

/** The draft holds only what its user has changed, so a field that another changes meanwhile is not put back. */
function EditForm({ bead, onClose }: { bead: BeadDetail; onClose: () => void }): ReactNode {
  const [{ began, ...edited }, change, discard] = useDraft<Partial<Fields> & { began: string }>(
    `edit ${bead.id}`,
    { began: '' },
  );
  const fields = fieldsOf({ ...bead, ...edited });
  const expected = began || bead.version;
  const close = (): void => {
    discard();
    onClose();
  };
  const action = useAction(routeOf(bead.id, 'edit'), {
    success: `Saved ${bead.id}.`,
    fields: Object.keys(BLANK_FIELDS),
    onSuccess: close,
    onConflict: () => change({ began: '' }),
  });
  const save = (): void => {
    const changes = changesTo(bead, fields);
    if (Object.keys(changes).length > 0) action.run({ ...changes, expected });
    else close();
  };
  return (
    <BeadForm
      fields={fields}
      onChange={(typed) => change({ ...typed, began: expected })}
      action={action}
      verb="Save"
      onSend={save}
      onDiscard={close}
    />
  );
}

function Editor({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  return <Loaded query={useBead(id)}>{(bead) => <EditForm bead={bead} onClose={onClose} />}</Loaded>;
}

export function EditButton({ id }: { id: string }): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      <PressButton variant="default" size="xs" icon={Pencil} onPress={open}>
        Edit
      </PressButton>
      <Dialog opened={opened} onClose={close} title={`Edit ${id}`} size="lg">
        <Editor id={id} onClose={close} />
      </Dialog>
    </>
  );
}
