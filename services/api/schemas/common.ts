import { z } from 'zod';
import { ERROR_CODES } from '../../../shared/support/errors.ts';

export const time = z.string().meta({ format: 'date-time' });

const problem = z.object({
  code: z.enum([...ERROR_CODES, 'unauthorized', 'too_large', 'internal']),
  message: z.string(),
  field: z.string().optional().describe('The part of the request that is wrong'),
});
export type Problem = z.infer<typeof problem>;
export const errorBody = z.object({ error: problem }).describe('Every error has this shape');

export const byId = z.object({ id: z.string() });
export const byRole = z.object({ role: z.string() });

export const paging = z.strictObject({
  limit: z.coerce.number().int().min(1).max(500).default(50),
  offset: z.coerce.number().int().min(0).default(0),
});
export type Paging = z.infer<typeof paging>;

export interface Page<Item> {
  items: Item[];
  nextOffset: number | null;
}

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; nextOffset: z.ZodNullable<z.ZodInt> }> {
  return z.object({ items: z.array(item), nextOffset: z.int().nullable().describe('Null on the last page') });
}

/** Text that is not blank, and fits in so many bytes of UTF-8. */
export function text(maxBytes: number): z.ZodString {
  return z
    .string()
    .regex(/\S/, 'It is blank')
    .refine(...fitsIn(maxBytes));
}

export function fitsIn(maxBytes: number): [(value: string) => boolean, string] {
  return [(value) => Buffer.byteLength(value) <= maxBytes, `It may be at most ${maxBytes} bytes`];
}

/** A list that is too long is refused without a look at its millions of items. */
export function listOf<Item extends z.ZodType>(item: Item, max: number): z.ZodType<z.output<Item>[]> {
  const head = (value: unknown): unknown => (Array.isArray(value) ? value.slice(0, max + 1) : value);
  return z.preprocess(head, z.array(item).max(max));
}
