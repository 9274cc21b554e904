import * as fc from 'fast-check';

/** A whole number below the bound, from a sequence that the seed fixes. */
export type Dice = (bound: number) => number;

export function diceFor(seed: number): Dice {
  const [numbers] = fc.sample(fc.infiniteStream(fc.noBias(fc.nat())), { seed, numRuns: 1 });
  return (bound) => numbers!.next().value % bound;
}

/** Deals every card before it deals any again, so that even a short run has each kind. */
export function dealer<T>(cards: T[], roll: Dice): () => T {
  let deck: T[] = [];
  return () => {
    if (deck.length === 0) deck = [...cards];
    return deck.splice(roll(deck.length), 1)[0]!;
  };
}
