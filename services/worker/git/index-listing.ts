import { statSync } from 'node:fs';
import { LRUCache } from 'lru-cache';
import type { Git } from './git.ts';

/** The last listing of each index file. A run starts by listing the index that the run before it has listed. */
const listings = new LRUCache<string, { stamp: string; records: string }>({
  maxSize: 64 * 2 ** 20,
  sizeCalculation: ({ records }) => records.length,
});

/** What an index holds, by raw paths, without what a sparse checkout leaves out. */
export class IndexListing {
  /** Records such as `H 100644 ID 0\tPATH`, each after a NUL. They are searched in place, since there may be a million. */
  private constructor(private readonly records: string) {}

  /** `index` is the file that `git` uses. */
  static async read(git: Git, index: string): Promise<IndexListing> {
    // git never changes an index in place, but makes a new file.
    const { ino, ctimeNs, size } = statSync(index, { bigint: true, throwIfNoEntry: false }) ?? {};
    const stamp = [ino, ctimeNs, size].join();
    const known = listings.get(index);
    if (known?.stamp === stamp) return new IndexListing(known.records);
    const records = `\0${(await git.bytes(['ls-files', '-z', '-t', '--stage'])).toString('latin1')}`;
    listings.set(index, { stamp, records });
    return new IndexListing(records);
  }

  files(): string[] {
    const { records } = this;
    const paths: string[] = [];
    for (let start = 1, end; (end = records.indexOf('\0', start)) >= 0; start = end + 1) {
      if (records[start] !== 'S' && !records.startsWith('160000', start + 2))
        paths.push(records.slice(records.indexOf('\t', start) + 1, end));
    }
    return paths;
  }

  attributeFiles(): string[] {
    const { records } = this;
    return [...records.matchAll(/\.gitattributes(?=\0)/g)].map(({ index, 0: name }) =>
      records.slice(records.indexOf('\t', records.lastIndexOf('\0', index)) + 1, index + name.length),
    );
  }

  /** The commit of each submodule. */
  gitlinks(): Map<string, string> {
    const found = this.records.matchAll(/\0[^S] 160000 (\w+) \d\t([^\0]+)/g);
    return new Map([...found].map(([, commit = '', path = '']) => [path, commit]));
  }
}
