// When many runs need Rouse at once, sharing the cores makes every one of their agents wait until all are
// ready. In a queue, the first agent starts after one run's share of that time.
import { availableParallelism } from 'node:os';
import PQueue from 'p-queue';
import { withTimeout } from '../../../shared/support/loop.ts';

/** A step that takes longer is probably waiting for `setup`, a hook or the network, so the next one joins it. */
const LONGEST_HOLD_MS = 120;

/** What brings an agent's start nearest goes first. */
const PRIORITIES = { prepare: 2, save: 1 };

/** A step keeps one core busy with git, and all steps share one more for this process. */
const queue = new PQueue({ concurrency: Math.max(1, availableParallelism() - 1) });

/** Runs a step of Rouse's own work once a core is free for it. */
export function whenCpuIsFree<T>(kind: keyof typeof PRIORITIES, step: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const hold = (): Promise<void> => withTimeout(LONGEST_HOLD_MS, step().then(resolve, reject));
    queue.add(hold, { priority: PRIORITIES[kind] }).catch(() => undefined);
  });
}
