import { namesSecret, suggestsSecret } from './plain-settings.ts';

const SETTING = /^(?:true|false|null|none|enabled|disabled|production|development|localhost)$/i;
/** A path, or a server's address with nothing after it but a version. */
const PLACE = /^(?:\/[\w./-]*|https?:\/\/[\w.:-]+(?:\/(?:api|v\d+))*\/?)$/;

/**
 * Granted variables hold settings as well as secrets, and masking `1` or `true` would shred the
 * output. So a value needs 8 characters, or 4 if it is named as a secret, and is no common setting.
 * A place is no secret, unless its name suggests one.
 */
function couldBeSecret(name: string, value: string): boolean {
  if (SETTING.test(value)) return false;
  if (namesSecret(name)) return value.length >= 4;
  return value.length >= 8 && (suggestsSecret(name) || !PLACE.test(value));
}

/** An agent's output is JSON, and often holds a tool's JSON in a string, so two escapings count. */
function formsOf(value: string): Set<string> {
  const escape = (text: string): string => JSON.stringify(text).slice(1, -1);
  const asciiOnly = escape(value).replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return new Set([value, value.replace(/\r?\n/g, '\r\n'), escape(value), escape(escape(value)), asciiOnly]);
}

export type Secret = readonly [name: string, value: string];

interface Needle<Data> {
  secret: Secret;
  form: Data;
  mask: Data;
}

interface Searchable<Data> {
  length: number;
  indexOf(form: Data, from: number): number;
}

/** Occurrences that do not overlap, leftmost first. Each needle passes over the data once. */
function* occurrences<Data extends Searchable<Data>>(
  data: Data,
  needles: Needle<Data>[],
): Generator<{ start: number; end: number; mask: Data }> {
  const cursors = needles.map((needle) => ({ needle, at: data.indexOf(needle.form, 0) }));
  for (let from = 0; ;) {
    let first: (typeof cursors)[number] | undefined;
    for (const cursor of cursors) {
      if (cursor.at >= 0 && cursor.at < from) cursor.at = data.indexOf(cursor.needle.form, from);
      if (cursor.at >= 0 && (!first || cursor.at < first.at)) first = cursor;
    }
    if (!first) return;
    from = first.at + first.needle.form.length;
    yield { start: first.at, end: from, mask: first.needle.mask };
  }
}

/** Replaces the values of granted secrets with `[masked NAME]`. */
export class Masker {
  // Really private, so that logging a masker cannot print what it hides.
  readonly #secrets: Secret[] = [];
  /** Longest first, so that a secret which begins with another is masked whole. */
  #texts: Needle<string>[] = [];
  #bytes: Needle<Buffer>[] = [];

  constructor(secrets: Record<string, string>) {
    this.add(Object.entries(secrets));
  }

  /** From now on these are masked too. */
  add(secrets: readonly Secret[]): void {
    this.#secrets.push(...secrets.filter(([name, value]) => couldBeSecret(name, value.trim())));
    this.#texts = this.#secrets
      .flatMap((secret) => {
        const [name, value] = secret;
        return [...formsOf(value.trim())].map((form) => ({ secret, form, mask: `[masked ${name}]` }));
      })
      .sort((a, b) => b.form.length - a.form.length);
    this.#bytes = this.#texts.map(({ secret, form, mask }) => ({
      secret,
      form: Buffer.from(form),
      mask: Buffer.from(mask),
    }));
  }

  get isEmpty(): boolean {
    return this.#texts.length === 0;
  }

  text(text: string): string {
    return this.#split(text, () => text.length).masked;
  }

  /** Returns the same buffer if it holds no secret. */
  bytes(bytes: Buffer): Buffer {
    const parts: Buffer[] = [];
    let from = 0;
    for (const { start, end, mask } of occurrences(bytes, this.#bytes)) {
      parts.push(bytes.subarray(from, start), mask);
      from = end;
    }
    return from === 0 ? bytes : Buffer.concat([...parts, bytes.subarray(from)]);
  }

  /** A copy of JSON data with every string masked, keys included. */
  deep<T>(value: T): T {
    if (this.isEmpty) return value;
    if (typeof value === 'string') return this.text(value) as T;
    if (Array.isArray(value)) return value.map((inner: unknown) => this.deep(inner)) as T;
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) => [this.text(key), this.deep(inner)]),
    ) as T;
  }

  /** The name of a secret that the bytes hold. */
  finds(bytes: Buffer): string | undefined {
    return this.#bytes.find(({ form }) => bytes.includes(form))?.secret[0];
  }

  /** Returns a function that takes bytes piece by piece, and answers with the secrets so far. */
  search(): (piece: Buffer) => ReadonlySet<Secret> {
    const found = new Set<Secret>();
    const overlap = this.#longestForm - 1;
    let held = Buffer.alloc(0);
    return (piece) => {
      const bytes = Buffer.concat([held, piece]);
      for (const { secret, form } of this.#bytes) if (bytes.includes(form)) found.add(secret);
      held = bytes.subarray(Math.max(0, bytes.length - overlap));
      return found;
    };
  }

  async secretsIn(source: AsyncIterable<Buffer>): Promise<ReadonlySet<Secret>> {
    const search = this.search();
    for await (const piece of source) search(piece);
    return search(Buffer.alloc(0));
  }

  /** A masker that leaves alone the values which `known` holds already. Others of the same name stay masked. */
  async except(known: AsyncIterable<Buffer>): Promise<Masker> {
    const held = await this.secretsIn(known);
    const masker = new Masker({});
    masker.add(this.#secrets.filter((secret) => !held.has(secret)));
    return masker;
  }

  /** Like `bytes`, for more than fits in memory. */
  async *pieces(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let held = Buffer.alloc(0);
    for await (const piece of source) {
      const bytes = Buffer.concat([held, piece]);
      // A secret that starts before this point ends within the bytes in hand.
      let sure = Math.max(0, bytes.length - this.#longestForm + 1);
      const limit = sure;
      for (const { start, end } of occurrences(bytes, this.#bytes))
        if (start < limit) sure = Math.max(sure, end);
      yield this.bytes(bytes.subarray(0, sure));
      held = bytes.subarray(sure);
    }
    yield this.bytes(held);
  }

  get #longestForm(): number {
    return Math.max(1, ...this.#bytes.map(({ form }) => form.length));
  }

  /** What `write` and `end` return, joined, equals `text` of the joined chunks. */
  stream(): { write(chunk: string): string; end(): string } {
    let held = '';
    return {
      write: (chunk) => {
        const text = held + chunk;
        const { masked, rest } = this.#split(text, (from) => this.#unfinishedAt(text, from));
        held = rest;
        return masked;
      },
      end: () => {
        const masked = this.text(held);
        held = '';
        return masked;
      },
    };
  }

  /** Masks the text up to the point from which it must be held back. */
  #split(text: string, holdAt: (from: number) => number): { masked: string; rest: string } {
    let masked = '';
    let from = 0;
    let hold = holdAt(0);
    for (const { start, end, mask } of occurrences(text, this.#texts)) {
      if (start >= hold) break;
      masked += text.slice(from, start) + mask;
      from = end;
      if (from > hold) hold = holdAt(from);
    }
    return { masked: masked + text.slice(from, hold), rest: text.slice(hold) };
  }

  /** The first place from which the rest of the text begins a secret without completing it. */
  #unfinishedAt(text: string, from: number): number {
    let earliest = text.length;
    for (const { form } of this.#texts) {
      const initial = form.charAt(0);
      let at = text.indexOf(initial, Math.max(from, text.length - form.length + 1));
      while (at >= 0 && !form.startsWith(text.slice(at))) at = text.indexOf(initial, at + 1);
      if (at >= 0) earliest = Math.min(earliest, at);
    }
    return earliest;
  }
}
