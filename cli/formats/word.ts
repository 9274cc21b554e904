/** Percent-encodes what would split a word or a line, and a `%` that would be read as an escape. */
export function encodeWord(text: string): string {
  return text.replace(/[\s\p{Cc}]|%(?=[\da-fA-F]{2})/gu, encodeURIComponent);
}

export function decodeWord(word: string): string {
  return word.replace(/(?:%[\da-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      // Not from encodeWord, so a person typed it and means it as it stands.
      return escapes;
    }
  });
}
