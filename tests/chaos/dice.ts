import { hash } from 'node:crypto';

/** A whole number below the bound, from a sequence that the seed fixes. */
export type Dice = (bound: number) => number;

export function diceFor(seed: number): Dice {
  let rolls = 0;
  return (bound) => hash('sha256', `${seed} ${rolls++}`, 'buffer').readUInt32BE() % bound;
}

/** Deals every card before it deals any again, so that even a short run has each kind. */
export function dealer<T>(cards: T[], roll: Dice): () => T {
  let deck: T[] = [];
  return () => {
    if (deck.length === 0) deck = [...cards];
    return deck.splice(roll(deck.length), 1)[0]!;
  };
}
