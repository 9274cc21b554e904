// Deleting from SQLite first writes to its log. So a file holds some room back, for pruning on a full disk.
import { randomBytes } from 'node:crypto';
import { rmSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { freeBytes } from '../../../shared/store/database-file.ts';
import { STATE_FILE } from '../../../shared/store/store.ts';

const RESERVE_FILE = 'reserve';
const RESERVE_BYTES = 16 * 2 ** 20;

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

const hasRoom = (stateDir: string): boolean => freeBytes(stateDir) >= 2 * RESERVE_BYTES;

/** Only beside a database that is large enough for pruning it to help. */
export async function keepReserve(stateDir: string): Promise<void> {
  const file = join(stateDir, RESERVE_FILE);
  if (sizeOf(join(stateDir, STATE_FILE)) < RESERVE_BYTES || sizeOf(file) >= RESERVE_BYTES) return;
  // Random, since a file system that compresses would keep no room for zeros.
  if (hasRoom(stateDir)) await writeFile(file, randomBytes(RESERVE_BYTES));
}

export function releaseReserveIfFull(stateDir: string): void {
  const file = join(stateDir, RESERVE_FILE);
  if (sizeOf(file) > 0 && !hasRoom(stateDir)) rmSync(file, { force: true });
}
