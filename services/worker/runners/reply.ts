import type { z } from 'zod';

/** The value that `text` holds, if it is JSON of this shape. */
export function parseAs<T>(schema: z.ZodType<T>, text: string): T | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** The JSON lines that have this shape. A first line that was cut short is skipped like any other. */
export function parseLines<T>(schema: z.ZodType<T>, text: string): T[] {
  return text.split('\n').flatMap((line) => parseAs(schema, line) ?? []);
}
