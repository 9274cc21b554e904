// What Rouse writes on a pull request.
import { spendText } from '../../../shared/domain/spend.ts';
import type { ForgeJob } from '../../../shared/protocol/operations/pull-requests.ts';
import { plural, withCutMarked } from '../../../shared/support/text.ts';

/** GitHub takes 65,536 characters. */
const MAX_SUMMARY = 30_000;

type Delivery = NonNullable<ForgeJob['delivery']>;

/** Each text ends with this, so that a job which is done again finds what it has already written. */
export const signature = (beadId: string, runId: string): string => `Bead: ${beadId}\nRun: ${runId}`;

function summary({ change, spend }: Delivery, verify?: string[]): string[] {
  const facts = [
    `- Agent: ${change.actor}`,
    `- Check: ${verify ? `\`\` ${verify.join(' ')} \`\` passed` : 'none'}`,
    `- Cost so far: ${[plural(spend.runs, 'run'), spendText(spend)].filter(Boolean).join(', ')}`,
  ];
  return [
    withCutMarked(change.reason?.trim() || 'The agent gave no summary.', MAX_SUMMARY),
    facts.join('\n'),
  ];
}

export function description(delivery: Delivery, verify?: string[]): string {
  const { beadId, runId } = delivery.change;
  const advice =
    'To send this back to its agent, request changes, or start a comment with `/rouse`. That takes write access.';
  return [...summary(delivery, verify), advice, signature(beadId, runId)].join('\n\n');
}

/** It never starts with the agent's own words, which could otherwise pass for a person's `/rouse`. */
export function revision(delivery: Delivery, hasChanged: boolean, verify?: string[]): string {
  const { beadId, runId } = delivery.change;
  const opening = hasChanged
    ? 'The agent has revised this.'
    : 'The agent has looked again, and changed nothing.';
  return [opening, ...summary(delivery, verify), signature(beadId, runId)].join('\n\n');
}

export function withdrawal(beadId: string): string {
  return `Rouse has closed this, because ${beadId} was cancelled or closed.`;
}
