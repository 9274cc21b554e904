import { codeOf, RouseError } from './errors.ts';
import { SECOND, sleep } from './time.ts';

/** Something that runs until it is told to stop. */
export interface Service {
  stop(): Promise<void>;
}

export interface Loop extends Service {
  /** Runs the step now or, if it is running, once more straight after. */
  wake(): void;
}

/** Runs `step` at once and then after each pause. Steps never overlap, and an error ends only its step. */
export function loop(
  pauseMs: (failed: boolean) => number,
  step: () => unknown,
  onError: (error: unknown) => void,
): Loop {
  const flags = { stopped: false, wakes: 0 };
  let endPause = (): void => undefined;
  const done = (async (): Promise<void> => {
    await Promise.resolve();
    while (!flags.stopped) {
      const wakes = flags.wakes;
      let failed = false;
      try {
        await step();
      } catch (error) {
        failed = true;
        onError(error);
      }
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, pauseMs(failed));
        endPause = (): void => {
          clearTimeout(timer);
          setImmediate(resolve);
        };
        if (flags.wakes !== wakes) endPause();
      });
      endPause = (): void => undefined;
    }
  })();
  const wake = (): void => {
    flags.wakes++;
    endPause();
  };
  return {
    wake,
    async stop() {
      flags.stopped = true;
      wake();
      await done;
    },
  };
}

/** Repeats a request for as long as it is `unavailable`, until the signal aborts or `forMs` has passed. */
export async function retryWhileUnavailable<T>(
  request: () => Promise<T>,
  signal: AbortSignal,
  forMs = Infinity,
): Promise<T> {
  const deadline = performance.now() + forMs;
  for (let pause = 100; ; pause = Math.min(pause * 2, 2 * SECOND)) {
    try {
      return await request();
    } catch (error) {
      if (codeOf(error) !== 'unavailable' || signal.aborted || performance.now() > deadline) throw error;
      await sleep(pause, signal);
    }
  }
}

/** Stops services in the reverse order of their start, also when a start fails halfway. */
export class ServiceStack implements Service {
  readonly #services: Service[] = [];

  /** If `start` throws, what it has added so far is stopped. */
  static async build(start: (stack: ServiceStack) => Promise<void>): Promise<ServiceStack> {
    const stack = new ServiceStack();
    try {
      await start(stack);
      return stack;
    } catch (error) {
      await stack.stop();
      throw error;
    }
  }

  add<T extends Service>(service: T): T {
    this.#services.push(service);
    return service;
  }

  defer(undo: () => unknown): void {
    this.add({ stop: async () => void (await undo()) });
  }

  async stop(): Promise<void> {
    try {
      await this.#services.pop()?.stop();
    } finally {
      if (this.#services.length > 0) await this.stop();
    }
  }
}

/** Gives up waiting after `ms`. The work itself goes on. */
export async function withTimeout<T>(ms: number, work: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(
      () => reject(new RouseError('unavailable', `There was no answer within ${ms / SECOND} s.`)),
      ms,
    );
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
