import type { Books } from '../books/books.ts';
import type { BdAnswer, BdRequest } from './agent-bd/index.ts';
import type { Caller } from './line.ts';

/** Loaded on first use, so that other commands start sooner. */
export async function bd(books: Books, request: BdRequest, caller: Caller): Promise<BdAnswer> {
  return (await import('./agent-bd/index.ts')).runBd(books, request, caller);
}
