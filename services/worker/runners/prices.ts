import { createRequire } from 'node:module';
import type * as Prices from '@pydantic/genai-prices';

/** The tokens of one or more requests to a model. No token is counted in two fields. */
export interface Tokens {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
}

let prices: typeof Prices | undefined;

/**
 * The names under which a model may be in the table: without a provider's prefix, and then with ever
 * fewer parts of its version, so that a model newer than the table is priced like its forerunner.
 */
function namesOf(model: string): string[] {
  const parts = model.replace(/^.*(?:\/|anthropic\.)/, '').split(/(?=[-.@:[])/);
  return parts
    .map((_, index) => parts.slice(0, parts.length - index).join(''))
    .filter((name) => /\d/.test(name));
}

/** What the tokens cost at list prices, from a table that ships with Rouse. Undefined for a model that it lacks. */
export function listPrice(
  model: string,
  { input, cacheRead, cacheWrite, output }: Tokens,
): number | undefined {
  // The table is large, and only a run that counts tokens needs it.
  prices ??= createRequire(import.meta.url)('@pydantic/genai-prices') as typeof Prices;
  const usage = {
    input_tokens: input + cacheRead + cacheWrite,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
    output_tokens: output,
  };
  for (const name of namesOf(model)) {
    const price = prices.calcPrice(usage, name);
    if (price) return price.total_price;
  }
  return undefined;
}
