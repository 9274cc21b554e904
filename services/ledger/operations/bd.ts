import type { Caller } from '../../../shared/protocol/client.ts';
import type { BdAnswer, BdRequest } from '../agent-bd/index.ts';
import type { WritableStore } from '../writable-store.ts';

/** Loaded on first use, so that other commands start sooner. */
export async function bd(store: WritableStore, request: BdRequest, caller: Caller): Promise<BdAnswer> {
  return (await import('../agent-bd/index.ts')).runBd(store, request, caller);
}
