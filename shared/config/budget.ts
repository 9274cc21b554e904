import { isModel } from '../domain/runner-kinds.ts';
import type { Spend } from '../domain/schemas/fleet.ts';
import type { Allowance } from '../domain/schemas/policy.ts';
import { dollarsText } from '../domain/spend.ts';
import type { Agent } from './map-entry.ts';

/** For a model's runner. Each measure that the map states replaces its default. */
const DEFAULT_PER_RUN: Allowance = { dollars: 10 };
const DEFAULT_PER_DAY: Allowance = { runs: 100, dollars: 100 };
/** How a model without a price is held to a limit in dollars. Most of an agent's tokens are cheap, cached ones. */
const UNPRICED_TOKENS_PER_DOLLAR = 1_000_000;
const MEASURES = ['runs', 'tokens', 'dollars'] as const;

/** The first limit that has been reached, in words. */
export function exhausted(allowance: Allowance, spent: Spend): string | undefined {
  const { runs = Infinity, tokens = Infinity, dollars = Infinity } = allowance;
  if (spent.runs >= runs) return `${spent.runs} of ${runs} runs`;
  if (spent.tokens >= tokens) return `${spent.tokens} of ${tokens} tokens`;
  const used = `${spent.estimated > 0 ? '~' : ''}${dollarsText(spent.dollars)}`;
  if (spent.dollars >= dollars) return `${used} of ${dollarsText(dollars)}`;
  const standIn = allowance.tokens === undefined ? spent.unpricedTokens / UNPRICED_TOKENS_PER_DOLLAR : 0;
  if (spent.dollars + standIn < dollars) return undefined;
  const unpriced = `${spent.unpricedTokens} tokens without a price, counted as ${dollarsText(standIn)}`;
  return `${spent.dollars > 0 ? `${used} and ` : ''}${unpriced}, of ${dollarsText(dollars)}`;
}

/** The lower of each limit. */
export function tighter(a: Allowance, b: Allowance = {}): Allowance {
  const limits = MEASURES.map((name) => [name, Math.min(a[name] ?? Infinity, b[name] ?? Infinity)] as const);
  return Object.fromEntries(limits.filter(([, limit]) => limit < Infinity));
}

export function runAllowance(agent: Pick<Agent, 'runner' | 'budget'>): Allowance {
  return { ...(isModel(agent) && DEFAULT_PER_RUN), ...agent.budget.perRun };
}

export function dailyAllowance(agents: readonly Agent[]): Allowance {
  const stated = agents.reduce<Allowance>((allowance, { budget }) => tighter(allowance, budget.perDay), {});
  return { ...(agents.some(isModel) && DEFAULT_PER_DAY), ...stated };
}

/** The day is that of the ledger service's time zone. */
export function midnight(daysAhead = 0): number {
  return new Date().setHours(24 * daysAhead, 0, 0, 0);
}
