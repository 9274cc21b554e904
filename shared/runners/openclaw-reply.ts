import { z } from 'zod';
import { crashed, failed } from './failure.ts';
import { parseAs } from './reply.ts';
import type { Exit, Reading } from './runner.ts';

const replySchema = z.object({
  payloads: z.array(z.object({ text: z.string().nullish() })).default([]),
  error: z.object({ message: z.string() }).optional(),
});

export function readOpenClaw(exit: Exit): Reading {
  const reply = parseAs(replySchema, exit.stdout);
  const text = reply?.payloads.at(-1)?.text ?? '';
  if (reply?.error) return { text, failure: failed(reply.error.message) };
  return { text, failure: reply && exit.status === 0 ? undefined : crashed('openclaw', exit) };
}
