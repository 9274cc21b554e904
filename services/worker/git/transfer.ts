import { Readable } from 'node:stream';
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
    while (head.length < PACK_HEADER_BYTES) {
      const next = await chunks.next();
      if (next.done) return;
      head = Buffer.concat([head, next.value]);
    }
    const pack = Readable.from(
      (async function* () {
        yield head;
        yield* { [Symbol.asyncIterator]: () => chunks };
      })(),
    );
    const count = head.readUInt32BE(8);
    const keepsPack = count >= UNPACK_LIMIT || (asPack && count > 0);
    await to.text(keepsPack ? ['index-pack', '--stdin'] : ['unpack-objects', '-q'], pack);
  };
  await from.read(['pack-objects', '-q', '--revs', '--stdout'], receive, `${range.join('\n')}\n`);
}
