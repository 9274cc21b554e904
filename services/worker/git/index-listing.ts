import { buffer } from 'node:stream/consumers';
import type { Git } from './git.ts';

/** What an index holds, by raw paths, without what a sparse checkout leaves out. */
export class IndexListing {
  /** Records such as `H 100644 ID 0\tPATH`, each after a NUL. They are searched in place, since there may be a million. */
  private constructor(private readonly records: string) {}

  static async read(git: Git): Promise<IndexListing> {
    const listing = await git.read(['ls-files', '-z', '-t', '--stage'], buffer);
    return new IndexListing(`\0${listing.toString('latin1')}`);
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
