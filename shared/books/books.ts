import { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import { chooseLedger, hasLedger } from '../ledger/choose.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { LedgerLock } from '../ledger/lock.ts';
import { Writer, type Batch, type Pace } from '../ledger/writer.ts';
import { makeHiddenDir, type Places } from '../settings/places.ts';
import { RouseError } from '../support/errors.ts';
import type { Team } from '../team/team.ts';
import { openRecords, type Records } from './records.ts';

interface BookEvents {
  /** A turn at the lock has ended, with its error if it failed. */
  turn: [error?: unknown];
  /** A write failed without failing its turn. */
  fault: [error: unknown];
  /** Something that decides what may run has changed outside the ledger, such as a role's pause. */
  change: [];
}

/** The records, with the right to change them and the ledger. Any number of processes may have them open. */
export interface Books extends Records {
  ledger: Ledger;
  lock: LedgerLock;
  /** The folder of the lock, beside which writers leave word for a running fleet. */
  lockDir: string;
  stateDir: string;
  writer: Writer;
  events: EventEmitter<BookEvents>;
  /** Undefined where there is no agent map. */
  team(): Promise<Team | undefined>;
  /** Runs `batch` under the lock, in one turn with other requests for the same function. */
  together<Input, Result>(
    batch: (books: Books, inputs: Input[]) => Promise<Result[]>,
    input: Input,
    pace?: Pace,
  ): Promise<Result>;
  close(): Promise<void>;
}

export interface BookOptions {
  /** Make the state directory, and the embedded ledger where that is the one, if they are missing. */
  create: boolean;
  team: Books['team'];
}

export function noLedger(): RouseError {
  return new RouseError(
    'invalid',
    `There is no ledger here. Set BEADS_DIR to a .beads folder, or start one with 'rouse init'.`,
  );
}

export async function openBooks(places: Places, { create, team }: BookOptions): Promise<Books> {
  const { stateDir } = places;
  if (!create && !hasLedger(places)) throw noLedger();
  const choice = await chooseLedger(places);
  const keeps = create || existsSync(stateDir);
  if (keeps) makeHiddenDir(stateDir);
  const records = openRecords(keeps ? stateDir : undefined, choice.source);
  const opened = {
    ...records,
    ledger: choice.open(records.view),
    lock: choice.lock,
    lockDir: choice.lockDir,
  };
  const events = new EventEmitter<BookEvents>();
  const writer = new Writer({
    hold: (work) =>
      opened.lock.hold(async () => {
        await opened.ledger.check();
        return work();
      }),
    lingerMs: choice.lingerMs,
    afterTurn: (error) => events.emit('turn', error),
  });
  const batches = new Map<unknown, Batch<never, unknown>>();
  const books: Books = {
    ...opened,
    stateDir,
    writer,
    events,
    team,
    together<Input, Result>(
      batch: (books: Books, inputs: Input[]) => Promise<Result[]>,
      input: Input,
      pace?: Pace,
    ) {
      if (!batches.has(batch)) batches.set(batch, (inputs) => batch(books, inputs));
      return writer.together(batches.get(batch) as Batch<Input, Result>, input, pace);
    },
    async close() {
      await writer.idle();
      opened.lock.close();
      opened.db.close();
    },
  };
  return books;
}
