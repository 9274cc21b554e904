import { EventEmitter, once } from 'node:events';
import type { Log } from '../../shared/support/log.ts';
import { ServiceStack } from '../../shared/support/loop.ts';
import { SECOND } from '../../shared/support/time.ts';

/** Under `npm start` one Ctrl-C arrives twice: from the terminal, and from npm. */
const ECHO_MS = SECOND;

/** The life of a long command. A first signal asks it to stop; a second tells it to hurry. */
export class Lifetime extends EventEmitter<{ hurry: [] }> {
  readonly stack = new ServiceStack();
  readonly #stopping = new AbortController();
  readonly signal = this.#stopping.signal;

  static async run(log: Log, live: (lifetime: Lifetime) => Promise<void>): Promise<void> {
    const lifetime = new Lifetime().setMaxListeners(0);
    let firstAt: number | undefined;
    const onSignal = (): void => {
      if (firstAt === undefined) log.info('Stopping. Running agents may finish; Ctrl-C again stops them now');
      firstAt ??= performance.now();
      lifetime.#stopping.abort();
      if (performance.now() - firstAt > ECHO_MS) lifetime.emit('hurry');
    };
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, onSignal);
    try {
      await live(lifetime);
    } finally {
      await lifetime.stack.stop();
      // A connection to a Redis that is down would otherwise keep the process alive.
      setTimeout(() => process.exit(), SECOND / 5).unref();
    }
  }

  async stopped(): Promise<void> {
    if (!this.signal.aborted) await once(this.signal, 'abort');
  }
}
