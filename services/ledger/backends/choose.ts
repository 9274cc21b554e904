// Which ledger a project has, and how it is opened. Rouse never falls back from one to another.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { isSqliteLedger } from '../../../shared/config/beads-dir.ts';
import {
  EMBEDDED_FILE,
  keptValue,
  makeHiddenDir,
  numberSetting,
  type Paths,
} from '../../../shared/config/paths.ts';
import type { Source } from '../../../shared/domain/source.ts';
import type { View } from '../../../shared/store/view/view.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { newId } from '../../../shared/support/ids.ts';
import { shellWord } from '../../../shared/support/text.ts';
import { SECOND } from '../../../shared/support/time.ts';
import { LedgerLock } from '../writer/lock.ts';
import { EmbeddedLedger } from './embedded.ts';
import type { Ledger } from './ledger.ts';

const BD_LINGER_MS = 25;

export interface Choice {
  source: Source;
  lock: LedgerLock;
  lockDir: string;
  /** See `WriterOptions`. */
  lingerMs: number;
  open(view: View): Ledger;
}

export function hasLedger({ stateDir, beadsDir }: Paths): boolean {
  return beadsDir !== undefined || existsSync(join(stateDir, EMBEDDED_FILE));
}

function embedded(dir: string): Choice {
  makeHiddenDir(dir);
  return {
    source: { kind: 'embedded', dir, file: EMBEDDED_FILE },
    lock: new LedgerLock(dir),
    lockDir: dir,
    lingerMs: 0,
    open: (view) => new EmbeddedLedger(dir, view),
  };
}

async function usersBd(dir: string): Promise<Choice> {
  if (isSqliteLedger(dir))
    throw new RouseError(
      'invalid',
      `${dir} was made by br, or by a bd from before Dolt, and Rouse cannot work on it. To work on a copy of its beads in Rouse's own ledger, which br will not see, unset any BEADS_DIR and run: ROUSE_LEDGER=embedded rouse import ${shellWord(join(dir, 'issues.jsonl'))}`,
    );
  const { BdLedger, BdUpstream, findBd } = await import('./bd/index.ts');
  const path = findBd(dir);
  const deadlineMs = numberSetting('ROUSE_BD_TIMEOUT_SECONDS', 60) * SECOND;
  const lockDir = join(dir, 'rouse');
  mkdirSync(lockDir, { recursive: true });
  makeHiddenDir(lockDir);
  const lock = new LedgerLock(lockDir);
  const id = keptValue(join(lockDir, 'id'), () => newId('view'), 0o644);
  const source: Source = { kind: 'bd', dir, file: `${id.replace(/\W/g, '')}.db` };
  const open = (view: View): Ledger =>
    new BdLedger(new BdUpstream(view, path, dir, () => lock.fd, deadlineMs), view);
  return { source, lock, lockDir, lingerMs: BD_LINGER_MS, open };
}

export async function chooseLedger({ stateDir, beadsDir }: Paths): Promise<Choice> {
  return beadsDir ? usersBd(beadsDir) : embedded(stateDir);
}
