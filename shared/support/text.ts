/** At most `length` characters, with a cut marked. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** The first `length` characters, and a mark that says how many more there were. */
export function withCutMarked(text: string, length: number, total = text.length): string {
  return total <= length ? text : `${clip(text, length)}\n[Cut here, from ${total} characters.]`;
}

export function oneLine(text: string, length = 200): string {
  return clip(
    text
      .slice(0, length * 8)
      .replace(/\s+/g, ' ')
      .trim(),
    length,
  );
}

/** A message without the output that it goes on to quote. */
export function headline(text: string): string {
  return oneLine(text.replace(/:?\n[^]*/, ''), 600);
}

/** Such as `\u001b`. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Spells out what a terminal or a browser would act on, such as an escape or a change of writing direction. */
export function escapeControls(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, unicodeEscape);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** One word for a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** By git's rule, a colon before any slash makes a URL. */
export function isUrl(text: string): boolean {
  return /^[^/]+:/.test(text);
}

export function withoutCredentials(text: string): string {
  return text.replace(/:\/\/\S*@/g, '://');
}

/** Undefined for what is not JSON. */
export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isVersionAtLeast(version: string, other: string): boolean {
  return version.localeCompare(other, 'en', { numeric: true }) >= 0;
}

/** One line that ends in a full stop. */
export function sentence(text: string): string {
  return oneLine(text, 600).replace(/[^.!?…]$/, '$&.');
}
