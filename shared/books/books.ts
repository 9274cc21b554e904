import { EventEmitter } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { EmbeddedLedger } from '../ledger/embedded.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { LedgerLock } from '../ledger/lock.ts';
import { Writer, type Batch, type Pace } from '../ledger/writer.ts';
import { keptValue, makeHiddenDir, numberSetting, type Places } from '../settings/places.ts';
import { RouseError } from '../support/errors.ts';
import { newId } from '../support/ids.ts';
import { SECOND } from '../support/time.ts';
import type { Team } from '../team/team.ts';
import { openRecords, type Records } from './records.ts';

const EMBEDDED_FILE = 'ledger.db';
const BD_LINGER_MS = 25;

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

type Opened = Pick<Books, 'ledger' | 'lock' | 'lockDir'> & Records;

export function hasLedger({ stateDir, beadsDir }: Places): boolean {
  return beadsDir !== undefined || existsSync(join(stateDir, EMBEDDED_FILE));
}

export function noLedger(): RouseError {
  return new RouseError(
    'invalid',
    `There is no ledger here. Set BEADS_DIR to a .beads folder, or start one with 'rouse init'.`,
  );
}

function openEmbedded(stateDir: string): Opened {
  makeHiddenDir(stateDir);
  const records = openRecords(stateDir, { kind: 'embedded', dir: stateDir, file: EMBEDDED_FILE });
  return {
    ...records,
    ledger: new EmbeddedLedger(stateDir, records.view),
    lock: new LedgerLock(stateDir),
    lockDir: stateDir,
  };
}

async function openBd(beadsDir: string, stateDir: string, create: boolean): Promise<Opened> {
  const { BdLedger, BdProgram } = await import('../ledger/bd/index.ts');
  const bd = new BdProgram(beadsDir, () => lock.fd, numberSetting('ROUSE_BD_TIMEOUT_SECONDS', 60) * SECOND);
  const lockDir = join(beadsDir, 'rouse');
  mkdirSync(lockDir, { recursive: true });
  makeHiddenDir(lockDir);
  const lock = new LedgerLock(lockDir);
  const id = keptValue(join(lockDir, 'id'), () => newId('view'), 0o644);
  const keeps = create || existsSync(stateDir);
  if (keeps) makeHiddenDir(stateDir);
  const records = openRecords(keeps ? stateDir : undefined, {
    kind: 'bd',
    dir: beadsDir,
    file: `${id.replace(/\W/g, '')}.db`,
  });
  return { ...records, ledger: new BdLedger(bd, records.view), lock, lockDir };
}

export async function openBooks(places: Places, { create, team }: BookOptions): Promise<Books> {
  const { stateDir, beadsDir } = places;
  if (!create && !hasLedger(places)) throw noLedger();
  const opened = beadsDir ? await openBd(beadsDir, stateDir, create) : openEmbedded(stateDir);
  const events = new EventEmitter<BookEvents>();
  const writer = new Writer({
    hold: (work) =>
      opened.lock.hold(async () => {
        await opened.ledger.check();
        return work();
      }),
    lingerMs: beadsDir ? BD_LINGER_MS : 0,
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
