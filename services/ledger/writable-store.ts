import { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import type { Team } from '../../shared/config/agent-map.ts';
import { makeHiddenDir, type Places } from '../../shared/config/paths.ts';
import { openRecords, type Records } from '../../shared/store/store.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { chooseLedger, hasLedger } from './backends/choose.ts';
import type { Ledger } from './backends/ledger.ts';
import type { LedgerLock } from './writer/lock.ts';
import { Writer } from './writer/writer.ts';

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
  writer: Writer<Books>;
  events: EventEmitter<BookEvents>;
  /** Undefined where there is no agent map. */
  team(): Promise<Team | undefined>;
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
  const { lock, lockDir, lingerMs } = choice;
  const ledger = choice.open(records.view);
  const events = new EventEmitter<BookEvents>();
  const writer: Books['writer'] = new Writer({
    hold: (work) =>
      lock.hold(async () => {
        await ledger.check();
        return work(books);
      }),
    lingerMs,
    afterTurn: (error) => events.emit('turn', error),
  });
  const close = async (): Promise<void> => {
    await writer.idle();
    lock.close();
    records.db.close();
  };
  const books: Books = { ...records, ledger, lock, lockDir, stateDir, writer, events, team, close };
  return books;
}
