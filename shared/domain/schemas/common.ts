// The schemas in this folder define the domain's types. Code that short commands load imports only their types,
// because loading zod would add a third to such a command's time.
import { z } from 'zod';

export const time = z.string().meta({ format: 'date-time' });
/** Up to the last moment that a Date can hold. */
export const epochMs = z.number().min(-8.64e15).max(8.64e15).describe('Epoch milliseconds');
export const count = z.int().min(0);
export const digest = z.string().regex(/^[0-9a-f]{64}$/, 'It must be a SHA-256 in lower-case hex');

/** An id, or the name of an actor, a role or a worker. No program's argument can hold a NUL. */
export const name = z
  .string()
  .max(1024)
  .regex(/^[^\0]*$/, 'It holds a NUL character');

export function upTo(maxBytes: number): z.ZodString {
  return z
    .string()
    .refine((value) => Buffer.byteLength(value) <= maxBytes, `It may be at most ${maxBytes} bytes`);
}

/** Text that is not blank, and fits in so many bytes of UTF-8. */
export function text(maxBytes: number): z.ZodString {
  return upTo(maxBytes).regex(/\S/, 'It is blank');
}

/** A list that is too long is refused without a look at its millions of items. */
export function listOf<Item extends z.ZodType>(item: Item, max: number): z.ZodType<z.output<Item>[]> {
  const head = (value: unknown): unknown => (Array.isArray(value) ? value.slice(0, max + 1) : value);
  return z.preprocess(head, z.array(item).max(max));
}
