import { closeSync, constants, openSync } from 'node:fs';
import { tryLock, unlock } from 'fs-native-extensions';

/** A kernel lock on a file. The kernel frees it when the last process that has its descriptor ends. */
export class FileLock {
  readonly fd: number;

  constructor(readonly path: string) {
    this.fd = openSync(path, constants.O_RDWR | constants.O_CREAT, 0o666);
  }

  tryTake(): boolean {
    return tryLock(this.fd);
  }

  release(): void {
    unlock(this.fd);
  }

  close(): void {
    closeSync(this.fd);
  }
}
