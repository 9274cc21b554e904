import { MAX_TITLE_BYTES } from '../../../shared/domain/limits.ts';

/** Why no bead can have this title, if none can. */
export function titleFault(title: string): string | undefined {
  if (title.trim() === '') return 'the title is empty';
  const bytes = Buffer.byteLength(title);
  return bytes > MAX_TITLE_BYTES
    ? `the title has ${bytes} bytes; the limit is ${MAX_TITLE_BYTES}`
    : undefined;
}
