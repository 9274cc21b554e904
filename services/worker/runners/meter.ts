import type { Usage } from '../../../shared/domain/run.ts';
import { listPrice, type Tokens } from './prices.ts';

/** What one request to a model used, or several together. */
export interface Tally extends Partial<Tokens> {
  /** The program's own price. Without it, `model` is looked up in a table. */
  dollars?: number;
  model?: string;
  /** The program did not give these figures, and Rouse worked them out. */
  estimated?: boolean;
}

/** Every field can be summed. `priced` and `estimated` count tallies. */
const EMPTY = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, dollars: 0, priced: 0, estimated: 0 };
type Sums = typeof EMPTY;
const FIELDS = Object.keys(EMPTY) as (keyof Sums)[];

function sumsOf(tally: Tally): Sums {
  const count = (field: keyof Tokens): number => Math.max(0, Math.round(tally[field] ?? 0));
  const tokens = {
    input: count('input'),
    cacheRead: count('cacheRead'),
    cacheWrite: count('cacheWrite'),
    output: count('output'),
  };
  const listed = tally.dollars === undefined && tally.model ? listPrice(tally.model, tokens) : undefined;
  const dollars = tally.dollars ?? listed;
  return {
    ...tokens,
    dollars: dollars ?? 0,
    priced: Number(dollars !== undefined),
    estimated: Number(tally.estimated === true || listed !== undefined),
  };
}

/** Adds up what a run uses, as the program reports it. */
export class Meter {
  readonly #tallies = new Map<string, Sums>();
  #sums = { ...EMPTY };

  constructor(private readonly onChange: () => void = () => undefined) {}

  /** Counts a request. A later tally with the same key corrects the earlier one. */
  count(key: string, tally: Tally): void {
    const [before, after] = [this.#tallies.get(key) ?? EMPTY, sumsOf(tally)];
    if (FIELDS.every((field) => before[field] === after[field])) return;
    this.#tallies.set(key, after);
    for (const field of FIELDS) this.#sums[field] += after[field] - before[field];
    this.onChange();
  }

  /** Replaces all that was counted so far with the program's own account of it. */
  settle(tallies: Tally[]): void {
    this.#tallies.clear();
    this.#sums = { ...EMPTY };
    for (const sums of tallies.map(sumsOf)) for (const field of FIELDS) this.#sums[field] += sums[field];
    this.onChange();
  }

  get usage(): Usage | undefined {
    const { input, cacheRead, cacheWrite, output, dollars, priced, estimated } = this.#sums;
    const tokens = input + cacheRead + cacheWrite + output;
    if (tokens === 0 && dollars === 0) return undefined;
    return {
      inputTokens: input,
      outputTokens: output,
      tokens,
      ...(priced > 0 && { dollars: Number(dollars.toFixed(8)) }),
      ...(estimated > 0 && { estimated: true }),
    };
  }
}
