import { isModel } from '../domain/runner-kinds.ts';
import type { Spend } from '../domain/schemas/fleet.ts';
import type { Allowance } from '../domain/schemas/policy.ts';
import type { Agent } from './map-entry.ts';

const DEFAULT_MODEL_RUNS_A_DAY = 100;
const MEASURES = ['runs', 'tokens', 'dollars'] as const;

export type Measures = Pick<Spend, (typeof MEASURES)[number]>;

/** The first limit that has been reached, in words. */
export function exhausted(allowance: Allowance, spent: Measures): string | undefined {
  const measure = MEASURES.find((name) => spent[name] >= (allowance[name] ?? Infinity));
  if (!measure) return undefined;
  const show = (amount = 0): string => (measure === 'dollars' ? `$${amount.toFixed(2)}` : String(amount));
  return `${show(spent[measure])} of ${show(allowance[measure])}${measure === 'dollars' ? '' : ` ${measure}`}`;
}

/** The lower of each limit. */
export function tighter(a: Allowance, b: Allowance = {}): Allowance {
  const limits = MEASURES.map((name) => [name, Math.min(a[name] ?? Infinity, b[name] ?? Infinity)] as const);
  return Object.fromEntries(limits.filter(([, limit]) => limit < Infinity));
}

export function dailyAllowance(agents: readonly Agent[]): Allowance {
  const stated = agents.reduce<Allowance>((allowance, { budget }) => tighter(allowance, budget.perDay), {});
  return agents.some(isModel) ? { runs: DEFAULT_MODEL_RUNS_A_DAY, ...stated } : stated;
}

/** The day is that of the ledger service's time zone. */
export function midnight(daysAhead = 0): number {
  return new Date().setHours(24 * daysAhead, 0, 0, 0);
}
