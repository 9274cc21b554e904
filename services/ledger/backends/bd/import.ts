import type { Bead, Snapshot } from '../../../../shared/domain/bead.ts';
import { RouseError } from '../../../../shared/support/errors.ts';
import { unique } from '../../../../shared/support/lists.ts';
import { formatJsonl } from '../../jsonl/jsonl.ts';
import { inSeparateSeconds, withoutSerialId } from './import-comments.ts';
import { bdFailure } from './program.ts';
import type { BdWrites } from './writes.ts';

/** What every version's import replaces in a bead that is already there. */
const REPLACED = [
  'title',
  'description',
  'design',
  'acceptance_criteria',
  'notes',
  'status',
  'priority',
  'assignee',
] as const;

/** bd leaves out a text that is empty. */
const plain = (value: unknown): unknown => (typeof value === 'string' ? value.trim() || undefined : value);

/** Whether the ledger has the bead, and no field of it that should have changed is as it was before. */
function hasArrived(wanted: Bead, before: Bead | undefined, now: Bead | undefined): boolean {
  if (!before || !now) return now !== undefined;
  return REPLACED.every(
    (field) => plain(now[field]) === plain(wanted[field]) || plain(now[field]) !== plain(before[field]),
  );
}

/** The bead, dated no earlier than the ledger's own copy. */
function notOlder(bead: Bead, own: Bead | undefined): Bead {
  return Date.parse(own?.updated_at ?? '') > Date.parse(bead.updated_at ?? '')
    ? { ...bead, updated_at: own?.updated_at }
    : bead;
}

/** The fields in which bd takes a word of the user's own only once a setting lists it. */
const OWN_WORDS = [
  {
    field: 'issue_type',
    refusal: /invalid issue type: /,
    setting: 'types.custom',
    builtIn: /^(?:task|bug|feature|epic|chore|decision|message|molecule|event)$/,
  },
  {
    field: 'status',
    refusal: /invalid status: /,
    setting: 'status.custom',
    builtIn: /^(?:open|in_progress|blocked|deferred|closed|pinned|hooked)$/,
  },
] as const;

/** br's `docs` and `question` are such words. bd names only the first, and does not say what to do. */
function refuseUnknownWord(output: string, beads: Bead[]): void {
  for (const { field, refusal, setting, builtIn } of OWN_WORDS) {
    const own = refusal.test(output) ? beads.filter((bead) => !builtIn.test(bead[field])) : [];
    if (own.length === 0) continue;
    const words = unique(own.map((bead) => bead[field])).join();
    throw new RouseError(
      'invalid',
      `bd takes a bead such as ${own[0]?.id} only if its setting ${setting} lists the bead's ${field}. This file needs: ${words}\nAdd that to what 'bd config get ${setting}' prints, with 'bd config set ${setting}', and import again.`,
    );
  }
}

/** The caller has already decided which beads are to replace the ledger's, so bd must not skip any as too old. */
export async function importSnapshot(
  { bd, view, mirror }: BdWrites,
  { beads: given, memories }: Snapshot,
  actor: string,
): Promise<void> {
  bd.requireFeature('import');
  const wanted = new Map(given.map((bead) => [bead.id, bead]));
  const before = new Map(given.map(({ id }) => [id, view.bead(id)]));
  const beads = given.map((bead) => {
    const comments = bead.comments?.map(withoutSerialId);
    return {
      ...(bd.supports('alwaysSkipsStale') ? notOlder(bead, before.get(bead.id)) : bead),
      comments:
        comments && bd.supports('oneCommentASecond')
          ? inSeparateSeconds(comments, view.thread(bead.id))
          : comments,
    };
  });
  const result = await bd.call({
    args: ['import', ...(bd.supports('allowStale') ? ['--allow-stale'] : []), '\x000'],
    actor,
    files: [`${[...formatJsonl({ beads, memories })].join('\n')}\n`],
    deadlineFactor: 10 + beads.length / 1000,
  });
  const missing = (): Bead[] =>
    [...wanted.values()].filter((bead) => !hasArrived(bead, before.get(bead.id), view.bead(bead.id)));
  await mirror.refresh([...wanted.keys()]);
  // `bd list` hides some kinds of bead, so those that seem to be missing are looked for in a full export.
  if (missing().length > 0) await mirror.readAll();
  const left = missing();
  if (result.status === 0 && left.length === 0) return;
  refuseUnknownWord(`${result.stderr} ${result.stdout}`, given);
  const { message } = bdFailure('import', result);
  // Later versions write a large import in several transactions.
  const partly = `${left.length} of ${wanted.size} beads did not arrive, such as ${left[0]?.id}. It is safe to repeat.`;
  throw new RouseError('unavailable', left.length > 0 ? `${message}\n${partly}` : message);
}
