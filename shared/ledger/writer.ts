import { setImmediate } from 'node:timers/promises';
import { sleep } from '../support/time.ts';

/** Does the work of many requests at once, and returns a result for each, in order. */
export type Batch<Input, Result> = (inputs: Input[]) => Promise<Result[]>;

export interface Pace {
  /** The most requests in one turn. */
  most?: number;
  /** It may go before the kind that is next in line, though never twice running. */
  urgent?: boolean;
}

interface Waiting {
  input: unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

type Kind = Pace & { waiting: Waiting[] };

export interface WriterOptions {
  hold<T>(work: () => Promise<T>): Promise<T>;
  /** How long to wait for more requests while they keep coming. Worth it only where a call is dear. */
  lingerMs: number;
  /** Called after each turn at the lock, with the error if it failed. */
  afterTurn(error?: unknown): void;
}

const MAX_BATCH = 256;
const MAX_LINGERS = 10;

/** Takes turns at the lock. Requests of one kind that pile up during a turn share the next (group commit). */
export class Writer {
  /** In order of arrival; a kind with more than one turn's worth goes to the back for the rest. */
  readonly #queue = new Map<Batch<never, unknown>, Kind>();
  #draining: Promise<void> | undefined;

  constructor(private readonly options: WriterOptions) {}

  alone<T>(work: () => Promise<T>): Promise<T> {
    return this.together(async () => [await work()], undefined);
  }

  together<Input, Result>(batch: Batch<Input, Result>, input: Input, pace: Pace = {}): Promise<Result> {
    return new Promise((resolve, reject) => {
      const kind = this.#queue.get(batch) ?? { ...pace, waiting: [] };
      kind.waiting.push({ input, resolve, reject });
      this.#queue.set(batch, kind);
      this.#draining ??= this.#drain();
    });
  }

  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    await setImmediate();
    for (const next of this.#queue) {
      await this.#linger(next[1]);
      const urgent = [...this.#queue].find(([, kind]) => kind.urgent);
      for (const [batch, kind] of urgent && urgent[0] !== next[0] ? [urgent, next] : [next]) {
        const turn = kind.waiting.splice(0, kind.most ?? MAX_BATCH);
        this.#queue.delete(batch);
        if (kind.waiting.length > 0) this.#queue.set(batch, kind);
        await this.#take(batch, turn);
        await setImmediate();
      }
    }
    this.#draining = undefined;
  }

  async #linger({ waiting, most = MAX_BATCH }: Kind): Promise<void> {
    const { lingerMs } = this.options;
    if (lingerMs === 0 || waiting[0]?.input === undefined) return;
    for (
      let round = 0, seen = 0;
      round < MAX_LINGERS && seen < waiting.length && waiting.length < most;
      round++
    ) {
      seen = waiting.length;
      await sleep(lingerMs);
    }
  }

  async #take(batch: Batch<never, unknown>, turn: Waiting[]): Promise<void> {
    try {
      const results = await this.options.hold(() => batch(turn.map(({ input }) => input as never)));
      turn.forEach((waiting, index) => waiting.resolve(results[index]));
      this.options.afterTurn();
    } catch (error) {
      for (const waiting of turn) waiting.reject(error);
      this.options.afterTurn(error);
    }
  }
}
