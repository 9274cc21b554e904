import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import type { WritableStore } from '../writable-store.ts';

/** Loaded on first use, so that other commands start sooner. */
export async function bd(store: WritableStore, request: Input<'bd'>, caller: Caller): Promise<Output<'bd'>> {
  return (await import('../agent-bd/index.ts')).runBd(store, request, caller);
}
