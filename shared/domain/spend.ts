// Sums of what runs have used, and the words for them.
import type { Run } from './run.ts';
import { isModel } from './runner-kinds.ts';
import type { Spend } from './schemas/fleet.ts';

export const NO_SPEND: Spend = {
  runs: 0,
  tokens: 0,
  dollars: 0,
  unpriced: 0,
  unpricedTokens: 0,
  estimated: 0,
};
const FIELDS = Object.keys(NO_SPEND) as (keyof Spend)[];

export type Spender = Partial<Pick<Run, 'runner' | 'usage'>>;

export function spendOf({ runner, usage }: Spender): Spend {
  const { tokens = 0, dollars, estimated = false } = usage ?? {};
  const unpriced = tokens > 0 && dollars === undefined;
  return {
    runs: 1,
    tokens,
    dollars: dollars ?? 0,
    unpriced: Number(unpriced),
    unpricedTokens: unpriced && runner && isModel({ runner }) ? tokens : 0,
    estimated: Number(estimated),
  };
}

/** What a run adds to the totals. A model that was killed before it reported has spent something too. */
export function countedSpendOf(run: Spender & Pick<Run, 'toolCalls' | 'outcome'>): Spend {
  const { usage, toolCalls, outcome } = run;
  const isUnreported = !usage && toolCalls !== undefined && outcome !== undefined && outcome !== 'paused';
  return { ...spendOf(run), ...(isUnreported && { unpriced: 1 }) };
}

export function sumOf(spends: Iterable<Spend>): Spend {
  const sum = { ...NO_SPEND };
  for (const spend of spends) for (const field of FIELDS) sum[field] += spend[field];
  return sum;
}

export function without(spend: Spend, part: Partial<Spend>): Spend {
  const rest = { ...spend };
  for (const field of FIELDS) rest[field] = Math.max(0, rest[field] - (part[field] ?? 0));
  return rest;
}

export function dollarsText(dollars: number): string {
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.01 ? 4 : 2)}`;
}

/** Such as `at least ~$0.40`, or `unknown`. Empty if nothing was used. */
export function costText({ tokens, dollars, unpriced, estimated }: Spend): string {
  if (dollars === 0 && unpriced > 0) return 'unknown';
  if (dollars === 0 && tokens === 0) return '';
  return `${unpriced > 0 ? 'at least ' : ''}${estimated > 0 ? '~' : ''}${dollarsText(dollars)}`;
}

/** Such as `1,200 tokens, ~$0.40`, where `~` marks an estimate. Undefined if nothing was used. */
export function spendText(spend: Spend): string | undefined {
  const { tokens, dollars, unpriced, estimated } = spend;
  const about = estimated > 0 ? '~' : '';
  const counted = String(tokens).replace(/\B(?=(?:\d{3})+$)/g, ',');
  if (dollars === 0 && unpriced > 0) return `${about}${counted} tokens, cost unknown`;
  return tokens > 0 ? `${counted} tokens, ${costText(spend)}` : costText(spend) || undefined;
}
