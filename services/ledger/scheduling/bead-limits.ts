// The limits that count over several runs.
import type { AgentMap } from '../../../shared/config/agent-map.ts';
import { dailyAllowance, exhausted } from '../../../shared/config/budget.ts';
import type { BeadRun, Claim } from '../../../shared/domain/run.ts';
import type { Spend } from '../../../shared/domain/schemas/fleet.ts';
import { spendOf, sumOf, without } from '../../../shared/domain/spend.ts';
import type { SharedBudget } from '../../../shared/protocol/operations/conversation.ts';
import type { Store } from '../../../shared/store/store.ts';
import { plural } from '../../../shared/support/text.ts';
import { MAX_UNDONE_CLOSES } from './undone-closes.ts';

/** A person's retry starts a bead's limits afresh. */
function countedSince({ progress }: Store, beadId: string): string {
  return progress.get(beadId).retriedAt ?? '';
}

function spentUnder(store: Store, beadId: string, { root }: Claim): Spend {
  return sumOf(store.runs.usageUnder(root, countedSince(store, beadId)).map(spendOf));
}

/** Why the bead may have no further run, if it may not. */
export function reachedLimit(store: Store, beadId: string, claim: Claim): string | undefined {
  const { perBead, limits } = claim.terms;
  if ((claim.before.undoneCloses ?? 0) >= MAX_UNDONE_CLOSES)
    return `It was closed ${MAX_UNDONE_CLOSES} times in a row, and reopened at once each time. Look for a hook, a wrapper round bd or an import that does that.`;
  const runs = store.runs.countOn(beadId, countedSince(store, beadId));
  if (runs >= limits.runs) return `It has had ${plural(runs, 'run')}, which is its limit (limits.runs).`;
  const limit = Object.keys(perBead).length > 0 && exhausted(perBead, spentUnder(store, beadId, claim));
  return limit ? `${claim.root} and all that it delegated have used their budget: ${limit}` : undefined;
}

/** The budgets that a live run shares with other runs. Limits on their number are left out: this run has been let in. */
export function sharedBudgets(store: Store, agentMap: AgentMap | undefined, run: BeadRun): SharedBudget[] {
  const { beadId, role, claim } = run;
  const budgets = [
    { scope: 'bead', limits: claim.terms.perBead, spent: () => spentUnder(store, beadId, claim) },
    {
      scope: 'day',
      limits: dailyAllowance(agentMap?.roles.get(role) ?? []),
      spent: () => store.roles.countedToday()(role),
    },
  ] as const;
  return budgets
    .filter(({ limits }) => (limits.tokens ?? limits.dollars) !== undefined)
    .map(({ scope, limits: { tokens, dollars }, spent }) => ({
      scope,
      allowance: { tokens, dollars },
      spent: without(spent(), spendOf(run)),
    }));
}
