import { EventEmitter, once } from 'node:events';
import type { Log } from '../../shared/support/log.ts';
import { ServiceStack } from '../../shared/support/loop.ts';
import { SECOND } from '../../shared/support/time.ts';
import { fail } from '../output/print.ts';

/** Under `npm start` one Ctrl-C arrives twice: from the terminal, and from npm. */
const ECHO_MS = SECOND;

/** The life of a long command. A first signal asks it to stop; a second tells it to hurry. */
export class Lifetime extends EventEmitter<{ hurry: [] }> {
  readonly stack = new ServiceStack();
  readonly #stopping = new AbortController();
  readonly signal = this.#stopping.signal;
  #fault: Error | undefined;

  private constructor(private readonly log: Log) {
    super();
    this.setMaxListeners(0);
  }

  static async run(log: Log, live: (lifetime: Lifetime) => Promise<void>): Promise<void> {
    const lifetime = new Lifetime(log);
    let firstAt: number | undefined;
    const onSignal = (): void => {
      firstAt ??= performance.now();
      lifetime.stop({ now: performance.now() - firstAt > ECHO_MS });
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
    // Node undoes the way in which `nohup` ignores a hangup. What is left to go by is that no output is a terminal.
    // A terminal that closes sends two, so a second is no call to hurry.
    const hasTerminal = process.stdout.isTTY || process.stderr.isTTY;
    process.on('SIGHUP', () => (hasTerminal ? lifetime.stop() : undefined));
    try {
      await live(lifetime);
    } finally {
      await lifetime.stack.stop();
      // A connection to a Redis that is down would otherwise keep the process alive.
      setTimeout(() => process.exit(), SECOND / 5).unref();
      if (lifetime.#fault) fail(lifetime.#fault.message);
    }
  }

  /** With `now`, running agents are not left to finish. */
  stop({ now = false } = {}): void {
    if (!this.signal.aborted)
      this.log.info(
        now ? 'Stopping now' : 'Stopping. Running agents may finish; Ctrl-C again stops them now',
      );
    this.#stopping.abort();
    if (now) this.emit('hurry');
  }

  /** Stops at once, and makes the command fail with this error. */
  abandon(fault: Error): void {
    this.#fault ??= fault;
    this.stop({ now: true });
  }

  async stopped(): Promise<void> {
    if (!this.signal.aborted) await once(this.signal, 'abort');
  }
}
