import { setImmediate } from 'node:timers/promises';
import { sleep } from '../../../shared/support/time.ts';

/** Requests of one kind are done together, under one hold of the lock. */
export interface RequestKind<Context, Input, Result> {
  /** Does the work of many requests at once, and returns a result for each, in order. */
  batch(context: Context, inputs: Input[]): Promise<Result[]>;
  /** The most requests in one batch. */
  most?: number;
  /** It writes nothing, so its batches need not be sized to the ledger's speed. */
  readsOnly?: boolean;
  /** Waiting requests of this kind run before each batch of any other kind. */
  urgent?: boolean;
}

interface Waiting {
  input: unknown;
  at: number;
  resolve: (result: never) => void;
  reject: (error: unknown) => void;
}

export interface WriterOptions<Context> {
  hold<T>(work: (context: Context) => Promise<T>): Promise<T>;
  /** How long to wait for more requests while they keep coming. Worth it only where a call is dear. */
  lingerMs: number;
  /** For a ledger whose speed has to be measured. */
  pace?: {
    idsPerCall(kind: 'write'): number;
    giveWay(before: 'batch', ids: number): Promise<void>;
  };
  /** Called after each batch, with the error if it failed. */
  afterBatch(error?: unknown): void;
}

type AnyKind<Context> = RequestKind<Context, unknown, unknown>;

const MAX_BATCH = 256;
const MAX_LINGERS = 10;

/** Runs one batch at a time under the lock. Requests of one kind that pile up meanwhile share the next (group commit). */
export class Writer<Context> {
  /** In order of arrival; a kind with more than one batch goes to the back for the rest. */
  readonly #queue = new Map<AnyKind<Context>, Waiting[]>();
  #draining: Promise<void> | undefined;

  constructor(private readonly options: WriterOptions<Context>) {}

  exclusive<T>(work: () => Promise<T>): Promise<T> {
    return this.batched({ batch: async () => [await work()], most: 1 }, undefined);
  }

  batched<Input, Result>(kind: RequestKind<Context, Input, Result>, input: Input): Promise<Result> {
    return new Promise((resolve, reject) => {
      const waiting = this.#queue.get(kind) ?? [];
      waiting.push({ input, at: performance.now(), resolve, reject });
      this.#queue.set(kind, waiting);
      this.#draining ??= this.#drain();
    });
  }

  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    await setImmediate();
    for (const [next, waiting] of this.#queue) {
      await this.#linger(next, waiting);
      const urgent = [...this.#queue.keys()].find((kind) => kind.urgent);
      if (urgent && urgent !== next) {
        await this.#runBatch(urgent);
        await this.#linger(next, waiting);
      }
      await this.#runBatch(next);
    }
    this.#draining = undefined;
  }

  #batchSize({ most = MAX_BATCH, readsOnly }: AnyKind<Context>): number {
    return readsOnly ? most : Math.min(most, this.options.pace?.idsPerCall('write') ?? most);
  }

  async #linger(kind: AnyKind<Context>, waiting: Waiting[]): Promise<void> {
    const { lingerMs } = this.options;
    const deadline = performance.now() + lingerMs * MAX_LINGERS;
    while (waiting.length < this.#batchSize(kind)) {
      const left = Math.min((waiting.at(-1)?.at ?? 0) + lingerMs, deadline) - performance.now();
      if (left <= 0) return;
      await sleep(left);
    }
  }

  async #runBatch(kind: AnyKind<Context>): Promise<void> {
    // Before the batch reads its beads, so that a person's write does not fall between that read and its own write.
    await this.options.pace?.giveWay(
      'batch',
      Math.min(this.#queue.get(kind)?.length ?? 0, this.#batchSize(kind)),
    );
    const waiting = this.#queue.get(kind) ?? [];
    const batch = waiting.splice(0, this.#batchSize(kind));
    this.#queue.delete(kind);
    if (waiting.length > 0) this.#queue.set(kind, waiting);
    const inputs = batch.map(({ input }) => input);
    try {
      const results = await this.options.hold((context) => kind.batch(context, inputs));
      batch.forEach(({ resolve }, index) => resolve(results[index] as never));
      this.options.afterBatch();
    } catch (error) {
      for (const { reject } of batch) reject(error);
      this.options.afterBatch(error);
    }
    await setImmediate();
  }
}
