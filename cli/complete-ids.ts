// Lets a person type only the beginning of an id, in any command. An id is first tried as it is, so an exact one costs nothing more.
import type { Client } from '../shared/protocol/client.ts';
import { codeOf, RouseError } from '../shared/support/errors.ts';
import { oneLine } from '../shared/support/text.ts';
import { printMessage } from './output/print.ts';

/** The fields of an operation's input that hold the id of a bead or a run, or a list of them. */
const ID_FIELDS = ['id', 'ids', 'beadId', 'parent', 'dependsOn'];
const MAX_SHOWN = 10;

type Fields = Record<string, unknown>;

async function complete(client: Client, typed: string): Promise<string> {
  const candidates = await client.completeId({ typed });
  const [first, second] = candidates;
  if (second) {
    const lines = candidates.slice(0, MAX_SHOWN).map(({ id, title }) => `  ${id}  ${oneLine(title)}`);
    if (candidates.length > MAX_SHOWN) lines.push('  and more');
    throw new RouseError('invalid', [`Several ids begin with '${typed}':`, ...lines].join('\n'));
  }
  if (first && first.id !== typed) printMessage(`${typed} is ${first.id}: ${oneLine(first.title)}`);
  return first?.id ?? typed;
}

function withIds(input: Fields, replace: (id: unknown) => unknown): Fields {
  const ids = ID_FIELDS.filter((field) => input[field] !== undefined).map((field) => {
    const value = input[field];
    return [field, Array.isArray(value) ? value.map(replace) : replace(value)] as const;
  });
  return { ...input, ...Object.fromEntries(ids) };
}

/** Only the words in `typed` are completed. Ids that come from elsewhere, as from a pipe, stay exact. */
export function completingIds(client: Client, typed: readonly unknown[]): Client {
  const completed = new Map<unknown, string>();

  /** Returns whether any of the input's ids has turned out to be the beginning of another. */
  async function learn(input: Fields): Promise<boolean> {
    const ids = ID_FIELDS.flatMap((field) => input[field]).filter((id) => typeof id === 'string');
    const unknown = new Set(ids.filter((id) => typed.includes(id) && !completed.has(id)));
    for (const id of unknown) completed.set(id, await complete(client, id));
    return [...unknown].some((id) => completed.get(id) !== id);
  }

  async function call(operation: (input: Fields) => Promise<unknown>, input: Fields): Promise<unknown> {
    const send = (): Promise<unknown> => operation(withIds(input, (id) => completed.get(id) ?? id));
    let result: unknown;
    try {
      result = await send();
    } catch (error) {
      if (codeOf(error) === 'not_found' && (await learn(input))) return send();
      throw error;
    }
    // A list gives nothing, and no error, for an id that it does not know.
    return Array.isArray(result) && result.length === 0 && (await learn(input)) ? send() : result;
  }

  const operations = client as unknown as Record<string, ((input: Fields) => Promise<unknown>) | undefined>;
  return new Proxy(client, {
    get(_, name: string) {
      const operation = operations[name];
      return operation && ((input: Fields) => call(operation, input));
    },
  });
}
