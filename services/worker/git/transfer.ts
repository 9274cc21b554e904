import { Readable } from 'node:stream';
import { INLINE_INPUT_BYTES } from '../../../shared/support/spare-shells.ts';
import type { Git } from './git.ts';

/** git's own threshold, below which it stores what it receives as loose objects. */
const UNPACK_LIMIT = 100;
const PACK_HEADER_BYTES = 12;

/**
 * Copies the objects of a range such as `[commit, '^base']`. The receiver works out each id anew, so
 * a damaged or forged object cannot pass for another. Unlike `git push`, this lists no refs.
 */
export async function transfer(from: Git, to: Git, range: string[], { asPack = false } = {}): Promise<void> {
  const receive = async (stdout: Readable): Promise<void> => {
    const chunks = (stdout as AsyncIterable<Buffer>)[Symbol.asyncIterator]();
    let head = Buffer.alloc(0);
    let isWhole = false;
    while (!isWhole && head.length <= INLINE_INPUT_BYTES) {
      const next = await chunks.next();
      if (next.done) isWhole = true;
      else head = Buffer.concat([head, next.value]);
    }
    if (head.length < PACK_HEADER_BYTES) return;
    async function* all(): AsyncGenerator<Buffer> {
      yield head;
      yield* { [Symbol.asyncIterator]: () => chunks };
    }
    const count = head.readUInt32BE(8);
    if (count === 0) return;
    const receiver = asPack || count >= UNPACK_LIMIT ? ['index-pack', '--stdin'] : ['unpack-objects', '-q'];
    await to.text(receiver, isWhole ? head : Readable.from(all()));
  };
  await from.read(['pack-objects', '-q', '--revs', '--stdout'], receive, `${range.join('\n')}\n`);
}
