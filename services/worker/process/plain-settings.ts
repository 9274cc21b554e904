// Tells ordinary settings from secrets. Masking a word such as `production` would shred an agent's work.

const SECRET_WORD = /key|token|secret|pass|pwd|credential|auth/i;
const SUSPECT_NAME =
  /KEY|TOKEN(?!S(?:_|$))|SECRET|PASS|PWD|CREDENTIAL|AUTH|HEADERS|SALT|SEED|COOKIE|WEBHOOK|_CONTENT$/i;
const PLAIN_NAME =
  /(?:^|_)(?:STAGE|ENV|ENVIRONMENT|REGION|ZONE|LOCATION|MODEL|PROVIDER|PROFILE|PROJECT|PROJECT_ID|NAMESPACE|CLUSTER|BUCKET|LEVEL|MODE|FORMAT|TARGET|PLATFORM|ARCH|CHANNEL|BRANCH|VERSION|LANGUAGE|LOCALE|TIMEZONE|TERM|EDITOR|HOST|HOSTNAME|PORT|URL|ENDPOINT|REGISTRY|DIR|HOME|ROOT|PATH|FILE|TIMEOUT|CI|DEBUG)$/i;

/** A word, a number, or a word with a short number on it, such as `eu`, `2024`, `v1` or `arm64`. */
const PLAIN_WORD = /^(?:[a-z]{0,16}|[A-Z][a-z]{1,15}|[A-Z]{1,8})\d{0,8}[a-z]?$/;
const BARE_ADDRESS = /^https?:\/\/[\w.-]+(?::\d+)?(?:\/(?:api|v\d+))*\/?$/;

/** Whether the name has a word for a secret in it, so that even a short or ordinary value counts as one. */
export function namesSecret(name: string): boolean {
  return SECRET_WORD.test(name);
}

/** Whether a secret is often kept under such a name, as in headers, a salt or a webhook's address. */
export function suggestsSecret(name: string): boolean {
  return SUSPECT_NAME.test(name);
}

/** Whether both the name and the value are plainly no secret, as a region or a stage is. */
export function isPlainSetting(name: string, value: string): boolean {
  if (suggestsSecret(name) || !PLAIN_NAME.test(name)) return false;
  if (value.includes('://')) return BARE_ADDRESS.test(value);
  return value.length <= 200 && value.split(/[-_./:, ]/).every((word) => PLAIN_WORD.test(word));
}
