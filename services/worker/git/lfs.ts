// Git LFS keeps a file's content outside git's objects, so it must travel beside every commit that Rouse publishes.
import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync, lstatSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { RouseError } from '../../../shared/support/errors.ts';
import type { Git } from './git.ts';
import { objectsIn, readObjects, type BodyReader, type GitObject } from './objects.ts';
import type { Source } from './origin.ts';

/** The specification's limit. */
const MAX_POINTER_BYTES = 1024;
const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n/;

/** Where content lies in an LFS folder. */
export const lfsPath = (oid: string): string => join('objects', oid.slice(0, 2), oid.slice(2, 4), oid);

export function findContent(lfsDirs: string[], oid: string): string | undefined {
  return lfsDirs
    .map((dir) => join(dir, lfsPath(oid)))
    .find((file) => lstatSync(file, { throwIfNoEntry: false })?.isFile());
}

/** Calls `found` with the content's id if the object is an LFS pointer. */
export function pointerReader({ type, size }: GitObject, found: (oid: string) => void): BodyReader {
  if (type !== 'blob' || size > MAX_POINTER_BYTES) return () => undefined;
  let text = '';
  return (piece) => {
    if (piece) return void (text += piece.toString('latin1'));
    const oid = POINTER.exec(text)?.[1];
    if (oid) found(oid);
  };
}

async function pointersIn(git: Git, range: string[]): Promise<Set<string>> {
  const oids = new Set<string>();
  const objects = await objectsIn(git, range);
  await readObjects(git, objects.keys(), (object) => pointerReader(object, (oid) => oids.add(oid)));
  return oids;
}

/** Checks the content on its way, since an agent may have written the folder that it comes from. */
async function copyContent(from: string, to: string, oid: string): Promise<void> {
  const draft = `${to}.${randomUUID()}`;
  const hash = createHash('sha256');
  await mkdir(dirname(to), { recursive: true });
  try {
    const reading = createReadStream(from).on('data', (piece) => hash.update(piece));
    await pipeline(reading, createWriteStream(draft, { flush: true }));
    if (hash.digest('hex') !== oid) throw new RouseError('conflict', `The LFS file ${from} is damaged.`);
    await rename(draft, to);
  } finally {
    await rm(draft, { force: true });
  }
}

/** Puts the content that a range of commits points to into `lfsDir`, and returns the ids of what is there. */
export async function carryContent(
  { git, lfsDirs }: Source,
  range: string[],
  lfsDir: string,
): Promise<string[]> {
  if (!lfsDirs.some((dir) => existsSync(join(dir, 'objects')))) return [];
  const carried: string[] = [];
  for (const oid of await pointersIn(git, range)) {
    const [from, to] = [findContent([lfsDir, ...lfsDirs], oid), join(lfsDir, lfsPath(oid))];
    // A pointer with no content here was not made here, and the user's server has its content.
    if (!from) continue;
    if (from !== to) await copyContent(from, to, oid);
    carried.push(oid);
  }
  return carried;
}
