// Picks the secrets out of a copied file. Its plain settings are left alone: code that names one must still land.
import { parse } from 'dotenv';
import { decodeText } from '../../../shared/support/read-text.ts';
import type { Secret } from '../process/mask.ts';
import { namesSecret } from '../process/plain-settings.ts';

/** Stand-ins for a local password, which are also everyday words in code. */
const PLACEHOLDER =
  /^(?:postgres|mysql|redis|root|admin|user|guest|test|example|password|secret|changeme|local|default)$/i;
/** A name that says where a secret is, or how it is used, and does not hold it. */
const ABOUT_A_SECRET =
  /(?:^|[_.-])(?:url|uri|host|domain|path|file|dir|name|type|mode|provider|method|algorithm|ttl|length|user|username)$|author/i;
/** It starts only where a name does, or one long word would take quadratic time. */
const NAMED_VALUE =
  /(?<![\w.-])([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"',#]+))/g;
const PASSWORD_IN_URL = /:\/\/[^\s/:@]*:([^\s/@]+)@/g;
/** Without a `NAME=` before it, since an agent may repeat the value alone. */
const TOKEN = /(?<![\w+/-])(?![A-Z\d]+_[A-Z\d_]*=)[\w+/-]{20,}/g;

/** A long run that switches between letters and digits, as words and paths do not. */
const looksRandom = (text: string): boolean => (text.match(/[a-z]\d|\d[a-z]/gi)?.length ?? 0) >= 3;

export function secretsIn(fileName: string, bytes: Buffer): Secret[] {
  let text: string;
  try {
    text = decodeText(bytes, fileName);
  } catch {
    return [];
  }
  const named = [
    ...Object.entries(parse(text)),
    ...[...text.matchAll(NAMED_VALUE)].map(([, name = '', ...values]): Secret => [
      name,
      values.find(Boolean) ?? '',
    ]),
  ].filter(([name, value]) => namesSecret(name) && !ABOUT_A_SECRET.test(name) && !/^\d{1,7}$/.test(value));
  const unnamed = [
    ...[...text.matchAll(PASSWORD_IN_URL)].map(([, password = '']) => password),
    ...(text.match(TOKEN) ?? []).filter(looksRandom),
  ].map((value): Secret => [`secret from ${fileName}`, value]);
  const byValue = new Map([...unnamed, ...named].map((secret) => [secret[1], secret]));
  return [...byValue.values()].filter(([, value]) => !PLACEHOLDER.test(value));
}
