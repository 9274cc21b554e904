import { closeSync, constants, openSync } from 'node:fs';
import { tryLock, unlock } from 'fs-native-extensions';

/** A kernel lock on a file. The kernel frees it when the last process that has its descriptor ends. */
export class FileLock {
  #fd: number | undefined;

  constructor(readonly path: string) {}

  /** Opened when it is first needed, so that a command which only reads works in a read-only folder. */
  get fd(): number {
    return (this.#fd ??= openSync(this.path, constants.O_RDWR | constants.O_CREAT, 0o666));
  }

  tryTake(): boolean {
    return tryLock(this.fd);
  }

  /** Succeeds beside others who share the lock, but not beside one who has taken it. */
  tryShare(): boolean {
    return tryLock(this.fd, { shared: true });
  }

  release(): void {
    unlock(this.fd);
  }

  /** Forgets the descriptor, since the next file that this process opens gets its number. */
  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
  }
}
