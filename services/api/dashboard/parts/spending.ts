// What an action may cost, in words.
import type { Allowance } from '../../../../shared/domain/schemas/policy.ts';
import { dollarsText } from '../../../../shared/domain/spend.ts';
import type { NextRun } from '../../../../shared/reports/schemas.ts';
import { counted, short } from './format.ts';

/** Empty where there is no limit. The first limit to be reached stops the work. */
export function limitsOf(allowance: Allowance): string {
  return [
    allowance.dollars !== undefined && dollarsText(allowance.dollars),
    allowance.tokens !== undefined && `${short(allowance.tokens)} tokens`,
    allowance.runs !== undefined && counted(allowance.runs, 'run'),
  ]
    .filter(Boolean)
    .join(' or ');
}

export function costOfNext(next: NextRun | undefined): string {
  if (!next) return 'No role takes its labels, so nothing will run.';
  const [perRun, perBead] = [limitsOf(next.perRun), limitsOf(next.perBead)];
  const limits = [perRun && `${perRun} a run`, perBead && `${perBead} on the bead`].filter(Boolean);
  return limits.length > 0
    ? `${next.role} may spend up to ${limits.join(', and ')}.`
    : `${next.role} runs it, with no budget for a run or a bead.`;
}
