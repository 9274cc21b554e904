import { z } from 'zod';
import { ERROR_CODES } from '../../../shared/support/errors.ts';

const problem = z.object({
  code: z.enum([...ERROR_CODES, 'unauthorized', 'too_large']),
  message: z.string(),
  field: z.string().optional().describe('The part of the request that is wrong'),
  line: z.int().optional().describe('The line of a plan that is wrong'),
  beadId: z.string().optional().describe('The bead that the Idempotency-Key has made already'),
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
