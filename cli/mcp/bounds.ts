// An answer goes into a model's context, so none may be long, however large the ledger is.
import { z } from 'zod';
import { RouseError } from '../../shared/support/errors.ts';
import { plural, withCutMarked } from '../../shared/support/text.ts';
import type { Tool } from './tools.ts';

export const MAX_ANSWER_LENGTH = 30_000;
const DEFAULT_ITEMS = 20;
const MAX_ITEMS = 200;

const limit = z.int().min(1).max(MAX_ITEMS).default(DEFAULT_ITEMS).describe('The most items to list');
const part = z.int().min(1).optional().describe('Which part of a long answer to give');

/** A list has a limit even if none is given, and whatever only reads can be read in parts. */
export function boundedInput({ input, effect }: Tool): z.ZodObject {
  return input.safeExtend({ ...('limit' in input.shape && { limit }), ...(effect === 'reads' && { part }) });
}

/** Never between the halves of a character. */
function cutAt(text: string, parts: number): number {
  const at = parts * MAX_ANSWER_LENGTH;
  return /[\udc00-\udfff]/.test(text.charAt(at)) ? at - 1 : at;
}

function partOf(text: string, wanted: number): string[] {
  const parts = Math.max(1, Math.ceil(text.length / MAX_ANSWER_LENGTH));
  if (wanted > parts) throw new RouseError('invalid', `This answer has only ${plural(parts, 'part')}.`);
  const shown = text.slice(cutAt(text, wanted - 1), cutAt(text, wanted));
  const more = `This is part ${wanted} of ${parts}. For the next, call again with "part": ${wanted + 1}.`;
  return wanted < parts ? [shown, more] : [shown];
}

/** The answer, followed by notes on what it leaves out. */
export function boundedAnswer(
  { effect }: Tool,
  result: unknown,
  asked: { part?: number; limit?: number },
): string[] {
  const text = typeof result === 'string' ? result : JSON.stringify(result ?? null);
  if (effect !== 'reads') return [withCutMarked(text, MAX_ANSWER_LENGTH)];
  const isFull = Array.isArray(result) && result.length === asked.limit;
  const notes = isFull ? [`The list is at its limit of ${result.length}, so there may be more.`] : [];
  return [...partOf(text, asked.part ?? 1), ...notes];
}
