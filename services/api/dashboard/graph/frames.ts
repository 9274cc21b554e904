// Gathers items into frames, so that one arrow can stand for many and a long chain can wrap like a line of text.
import { groupBy } from '../../../../shared/support/lists.ts';
import { orderOfSets, reversed, type Order } from './order.ts';

/** A shorter chain is clearer with its arrows. */
const MIN_CHAIN = 4;

export interface Frame {
  /** Its first item. */
  key: string;
  ids: string[];
  /** Its items come one after another. Otherwise they can be done side by side. */
  isChain: boolean;
  /** The keys of the frames that come directly before it. */
  before: string[];
}

function chainsOf(order: Order, after: Order): string[][] {
  const chains = new Map<string, string[]>();
  for (const [id, [only = '', ...others]] of order) {
    const goesOn = others.length === 0 && after.get(only)?.length === 1;
    const chain = (goesOn && chains.get(only)) || [];
    chain.push(id);
    chains.set(id, chain);
  }
  return [...new Set(chains.values())].filter(({ length }) => length >= MIN_CHAIN);
}

/** Each frame is listed after those before it. Items that are linked to nothing come last. */
export function framesOf(order: Order): Frame[] {
  const after = reversed(order);
  const chainOf = new Map(chainsOf(order, after).flatMap((chain) => chain.map((id) => [id, chain[0]])));
  const alike = groupBy(order.keys(), (id) =>
    JSON.stringify(chainOf.get(id) ?? [order.get(id), after.get(id)]),
  );
  const isLoose = ([id = '']: string[]): number => Number(!order.get(id)?.length && !after.get(id)?.length);
  const sets = new Map(
    [...alike.values()].sort((a, b) => isLoose(a) - isLoose(b)).map((ids) => [ids[0] ?? '', ids]),
  );
  return [...orderOfSets(order, sets)].map(([key, before]) => ({
    key,
    ids: sets.get(key) ?? [],
    isChain: chainOf.has(key),
    before,
  }));
}
