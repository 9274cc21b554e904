import { notifications } from '@mantine/notifications';
import { createContext, type ReactNode } from 'react';
import { useLocation } from 'wouter';
import type { BeadDetail } from '../../schemas/beads.ts';
import { newKey, postOnce, useAction } from '../client/action.ts';
import { useDraft } from '../client/draft.ts';
import { get, path, post, problemOf } from '../client/http.ts';
import { Dialog } from '../parts/Dialog.tsx';
import { BeadForm, BLANK_FIELDS, changesTo, fieldsOf, type Fields } from './BeadForm.tsx';
import { BlockersInput } from './BlockersInput.tsx';
import { routeOf } from './steering.tsx';

interface Draft extends Fields {
  dependsOn: string[];
  /** The Idempotency-Key with which it was first sent. However it is edited after that, it makes one bead. */
  key?: string;
}

const BLANK: Draft = { ...BLANK_FIELDS, dependsOn: [] };

export const OpenNewBead = createContext<() => void>(() => undefined);

function create({ key = '', description, ...draft }: Draft): Promise<BeadDetail> {
  return post('/api/beads', { ...draft, description: description || undefined }, { 'idempotency-key': key });
}

/** The reply to an earlier sending may have been lost. Then the bead is there, and gets what has been edited since. */
async function createOrCorrect(draft: Draft): Promise<BeadDetail> {
  const bead = await create(draft).catch((error: unknown) => {
    const made = problemOf(error)?.beadId;
    if (!made) throw error;
    return get<BeadDetail>(path`/api/beads/${made}`);
  });
  const changes = changesTo(bead, fieldsOf(draft));
  if (Object.keys(changes).length > 0)
    await postOnce(routeOf(bead.id, 'edit'), { ...changes, expected: bead.version });
  if (String(bead.dependsOn.map(({ id }) => id).sort()) !== String(draft.dependsOn.toSorted())) {
    const message = `${bead.id} had been created already, and keeps the blockers that it had then.`;
    notifications.show({ color: 'orange', message, autoClose: false });
  }
  return bead;
}

export function NewBead({ opened, onClose }: { opened: boolean; onClose: () => void }): ReactNode {
  const [, navigate] = useLocation();
  const [draft, change, discard] = useDraft('new bead', BLANK);
  const close = (): void => {
    discard();
    onClose();
  };
  const action = useAction('/api/beads', {
    success: 'Created the bead.',
    fields: Object.keys(BLANK),
    send() {
      if (draft.key) return createOrCorrect(draft);
      const key = newKey();
      change({ key });
      return create({ ...draft, key });
    },
    onSuccess({ id }) {
      close();
      navigate(path`/beads/${id}`);
    },
  });
  return (
    <Dialog opened={opened} onClose={onClose} title="New bead" size="lg">
      <BeadForm
        fields={draft}
        onChange={change}
        action={action}
        verb="Create"
        onSend={() => action.run({})}
        onDiscard={close}
      >
        <BlockersInput
          ids={draft.dependsOn}
          error={action.errorOn('dependsOn')}
          onChange={(dependsOn) => change({ dependsOn })}
        />
      </BeadForm>
    </Dialog>
  );
}
