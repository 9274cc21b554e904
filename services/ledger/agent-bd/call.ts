import type { Caller } from '../../../shared/protocol/client.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { checkFields } from '../operations/rules.ts';
import type { WritableStore } from '../writable-store.ts';
import type { Parsed } from './grammar.ts';

export interface Printed {
  status: number;
  stdout: string;
  stderr: string;
}

/** Each flag that names a file, with the flag whose text the file holds. */
const FILE_FLAGS = {
  'body-file': 'description',
  'design-file': 'design',
  'reason-file': 'reason',
  file: 'text',
};

/** One parsed use of `bd`. */
export class Call {
  readonly words: string[];
  readonly flags: Parsed['flags'];
  readonly #read = new Set<string>(['json', 'quiet']);
  #steps = 0;

  constructor(
    readonly store: WritableStore,
    readonly name: string,
    { words, flags }: Parsed,
    readonly caller: Caller,
  ) {
    [this.words, this.flags] = [words, flags];
    if (flags.delete('stdin')) flags.set(name === 'comments add' ? 'file' : 'body-file', ['-']);
    if (this.flags.get('description')?.at(-1) === '-') flags.set('body-file', ['-']);
  }

  /** The caller's files that it reads; `-` is standard input. */
  get paths(): string[] {
    return Object.keys(FILE_FLAGS).flatMap((flag) => this.flags.get(flag)?.at(-1) ?? []);
  }

  /** Puts each file's text in the place of its path. */
  inline(files: ReadonlyMap<string, string>): void {
    for (const [flag, target] of Object.entries(FILE_FLAGS)) {
      const path = this.take(flag);
      if (path !== undefined) this.flags.set(target, [files.get(path) ?? '']);
    }
  }

  flag(name: string): string | undefined {
    this.#read.add(name);
    return this.flags.get(name)?.at(-1);
  }

  take(name: string): string | undefined {
    const value = this.flag(name);
    this.flags.delete(name);
    return value;
  }

  list(...names: string[]): string[] {
    for (const name of names) this.#read.add(name);
    const values = names.flatMap((name) => this.flags.get(name) ?? []);
    return values.flatMap((value) => value.split(',').map((item) => item.trim())).filter(Boolean);
  }

  priority(): number | undefined {
    const text = this.flag('priority');
    const priority = text === undefined ? undefined : Number(text.replace(/^p/i, '') || NaN);
    checkFields({ priority });
    return priority;
  }

  /** The words, of which there must be at least `count`. Without an id, bd would act on whatever it last touched. */
  requireWords(count: number, usage: string): [string, ...string[]] {
    if (this.words.length < count) throw new RouseError('invalid', `Write: bd ${this.name} ${usage}`);
    return this.words as [string, ...string[]];
  }

  /** Refuses the flags that nothing has asked for, which would otherwise be dropped without a word. */
  refuseUnread(...harmless: string[]): void {
    const unread = [...this.flags.keys()].find((flag) => !this.#read.has(flag) && !harmless.includes(flag));
    if (unread)
      throw new RouseError('invalid', `The embedded ledger's 'bd ${this.name}' has no --${unread}.`);
  }

  /** The caller of one of the call's writes. Each is made once, however often the call is repeated. */
  step(): Caller {
    return { ...this.caller, request: `${this.caller.request}-${++this.#steps}` };
  }

  print(value: unknown, lines: string | string[]): Printed {
    const text = this.flags.has('json') ? JSON.stringify(value, undefined, 2) : [lines].flat().join('\n');
    return { status: 0, stdout: text && `${text}\n`, stderr: '' };
  }
}
