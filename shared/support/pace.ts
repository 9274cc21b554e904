import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 20;

/**
 * Synchronous calls walk a large folder or table several times faster than promises do. Such a walk asks
 * `isDue` as it goes, and then rests, so that heartbeats and other work go on.
 */
export class Pace {
  #until = performance.now() + SLICE_MS;

  get isDue(): boolean {
    return performance.now() > this.#until;
  }

  async rest(): Promise<void> {
    await setImmediate();
    this.#until = performance.now() + SLICE_MS;
  }
}
