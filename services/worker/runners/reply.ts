import { z } from 'zod';
import { tryJson } from '../../../shared/support/text.ts';

/** A count of tokens that a program may leave out. */
export const tokenCount = z.number().catch(0);

/** The value that `text` holds, if it is JSON of this shape. */
export function parseAs<T>(schema: z.ZodType<T>, text: string): T | undefined {
  return schema.safeParse(tryJson(text)).data;
}

/** A list, without the items of other shapes, such as kinds that a newer program adds. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(z.unknown())
    .transform((items) => items.flatMap((one) => item.safeParse(one).data ?? []))
    .catch([]);
}

/** Content that is a string or a list of blocks, as the text that it holds. */
export const textContent = z.union([
  z.string(),
  listOf(z.object({ text: z.string() })).transform((blocks) => blocks.map(({ text }) => text).join('\n')),
]);

const MAIN_INPUTS = ['command', 'cmd', 'file_path', 'filePath', 'path', 'url', 'pattern', 'query'];
const UNSHOWN_INPUTS = ['description', 'cwd', 'timeout', 'yield_time_ms'];

/** A tool's input for people: its command or path on the first line, and then the rest by name. */
export function inputText(input: unknown): string {
  const show = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  if (typeof input !== 'object' || input === null) return show(input ?? '');
  const fields = new Map(Object.entries(input).filter(([name]) => !UNSHOWN_INPUTS.includes(name)));
  const main = MAIN_INPUTS.find((name) => fields.has(name));
  const rest = [...fields]
    .filter(([name]) => name !== main)
    .map(([name, value]) => `${name}: ${show(value)}`);
  return [...(main ? [show(fields.get(main))] : []), ...rest].join('\n');
}
