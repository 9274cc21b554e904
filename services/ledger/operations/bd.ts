import type { Caller } from '../../../shared/protocol/client.ts';
import type { BdAnswer, BdRequest } from '../agent-bd/index.ts';
import type { Books } from '../writable-store.ts';

/** Loaded on first use, so that other commands start sooner. */
export async function bd(books: Books, request: BdRequest, caller: Caller): Promise<BdAnswer> {
  return (await import('../agent-bd/index.ts')).runBd(books, request, caller);
}
