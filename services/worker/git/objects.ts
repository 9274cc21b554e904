// Reads many objects of a repository through one git process, in memory that does not grow with their size.
import type { Readable } from 'node:stream';
import type { Git } from './git.ts';

export interface GitObject {
  id: string;
  type: string;
  size: number;
}

/** Takes an object's body piece by piece, and then `undefined`. */
export type BodyReader = (piece: Buffer | undefined) => void;

/** The ids of the objects in a range such as `[commit, '^base']`, each with a path at which it appears. */
export async function objectsIn(git: Git, range: string[]): Promise<Map<string, string>> {
  const listing = await git.text(['rev-list', '--objects', '--stdin'], `${range.join('\n')}\n`);
  return new Map([...listing.matchAll(/(\w+) ?([^\n]*)/g)].map(([, id = '', path = '']) => [id, path]));
}

export async function readObjects(
  git: Git,
  ids: Iterable<string>,
  open: (object: GitObject) => BodyReader,
): Promise<void> {
  const parse = async (stdout: Readable): Promise<void> => {
    let header = '';
    let reader: BodyReader | undefined;
    /** Counts the line break that follows the body. */
    let left = 0;
    for await (let chunk of stdout as AsyncIterable<Buffer>) {
      while (chunk.length > 0) {
        if (reader) {
          reader(chunk.subarray(0, left - 1));
          const taken = Math.min(left, chunk.length);
          chunk = chunk.subarray(taken);
          if ((left -= taken) > 0) continue;
          reader(undefined);
          reader = undefined;
        } else {
          const end = chunk.indexOf('\n');
          header += chunk.toString('latin1', 0, end < 0 ? undefined : end);
          if (end < 0) break;
          const [id = '', type = '', size] = header.split(' ');
          [header, chunk, left] = ['', chunk.subarray(end + 1), Number(size) + 1];
          if (size) reader = open({ id, type, size: Number(size) });
        }
      }
    }
  };
  await git.read(['cat-file', '--batch', '--buffer'], parse, [...ids].join('\n'));
}
