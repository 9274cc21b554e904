// What the files in `.beads` say of how bd is set up, and the set-ups on which Rouse must not run it.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beadsMetadata } from '../../../../shared/config/beads-dir.ts';
import { setting } from '../../../../shared/config/paths.ts';
import { RouseError } from '../../../../shared/support/errors.ts';
import { supports } from './versions.ts';

const SERVER_SWITCHES = ['BEADS_DOLT_SERVER_MODE', 'BEADS_DOLT_SHARED_SERVER'];

export function usesEmbeddedDolt(beadsDir: string, version: string): boolean {
  return (
    supports(version, 'embeddedDolt') &&
    !/server/i.test(beadsMetadata(beadsDir).dolt_mode ?? '') &&
    !SERVER_SWITCHES.some((name) => /^(1|true)$/i.test(setting(name) ?? ''))
  );
}

function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

/** Every bd command that opens the ledger writes its version into this file. */
function lastUsedVersion(beadsDir: string): string | undefined {
  const file = join(beadsDir, '.local_version');
  return sizeOf(file) > 0 ? /\d+\.\d+\.\d+/.exec(readFileSync(file, 'utf8'))?.[0] : undefined;
}

/** Throws where a call of bd would harm the ledger. It reads only files, so it can run before every batch. */
export function refuseHarmfulSetup(beadsDir: string, version: string): void {
  const exported = join(beadsDir, 'issues.jsonl');
  if (supports(version, 'reloadsExport') && sizeOf(exported) > 0 && !usesEmbeddedDolt(beadsDir, version))
    throw new RouseError(
      'invalid',
      `On a Dolt server, bd ${version} loads ${exported} over the ledger before most commands, which undoes closes. Upgrade bd, or run 'bd config set export.auto false' and move that file away.`,
    );
  const last = supports(version, 'longMigration') ? lastUsedVersion(beadsDir) : undefined;
  if (last && !supports(last, 'longMigration'))
    throw new RouseError(
      'invalid',
      `The ledger in ${beadsDir} was last used by bd ${last}. The first command of bd ${version} migrates it, which must not be interrupted, and older versions then refuse it. Stop Rouse, back the ledger up, run 'bd status' yourself, and let it finish.`,
    );
}
