// Gathers items into frames, so that one arrow can stand for many and a long chain can wrap like a line of text.
import { orderOfSets, reversed, type Order } from './order.ts';

/** A shorter chain that stands by itself is clearer with its arrows. */
const MIN_CHAIN = 4;

export interface Frame {
  /** Its first item. */
  key: string;
  ids: string[];
  /** Its items that come directly before the next one. The others can be done side by side. */
  leading: Set<string>;
  /** The keys of the frames that come directly before it. */
  before: string[];
}

/** Every item is in one chain, if only by itself. Nothing joins or leaves a chain but at its ends. */
function chainsOf(order: Order, after: Order): string[][] {
  const chains = new Map<string, string[]>();
  for (const [id, [only = '', ...others]] of order) {
    const goesOn = others.length === 0 && after.get(only)?.length === 1;
    const chain = (goesOn && chains.get(only)) || [];
    chain.push(id);
    chains.set(id, chain);
  }
  return [...new Set(chains.values())];
}

/**
 * A frame holds the chains that have the same before and after them, as the items of a plan's phase do.
 * Each frame is listed after those before it, and items that are linked to nothing come last.
 */
export function framesOf(order: Order): Frame[] {
  const after = reversed(order);
  const ends = (chain: string[]): string[][] => [
    order.get(chain[0] ?? '') ?? [],
    after.get(chain.at(-1) ?? '') ?? [],
  ];
  const isAlone = (chain: string[]): boolean => ends(chain).flat().length === 0;
  const isLoose = (chain: string[]): boolean => chain.length === 1 && isAlone(chain);
  const alike = Map.groupBy(
    chainsOf(order, after).sort((a, b) => Number(isLoose(a)) - Number(isLoose(b))),
    (chain) => JSON.stringify(isAlone(chain) && !isLoose(chain) ? chain[0] : ends(chain)),
  );
  const framed = [...alike.values()].flatMap((chains) =>
    chains.length === 1 && chains.flat().length < MIN_CHAIN ? chains.flat().map((id) => [[id]]) : [chains],
  );
  const leading = new Set(framed.flat().flatMap((chain) => chain.slice(0, -1)));
  const sets = new Map(framed.map((chains) => [chains[0]?.[0] ?? '', chains.flat()]));
  return [...orderOfSets(order, sets)].map(([key, before]) => {
    const ids = sets.get(key) ?? [];
    return { key, ids, leading: new Set(ids.filter((id) => leading.has(id))), before };
  });
}
