// What Rouse writes on a pull request.
import { spendText } from '../../../shared/domain/spend.ts';
import type { ForgeJob } from '../../../shared/protocol/operations/pull-requests.ts';
import { plural, withCutMarked } from '../../../shared/support/text.ts';
import { trailersOf } from '../git/commit-message.ts';

/** GitHub takes 65,536 characters. */
const MAX_SUMMARY = 30_000;

export type Delivery = NonNullable<ForgeJob['delivery']>;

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
  const advice =
    'To send this back to its agent, request changes, or start a comment with `/rouse`. That takes write access.';
  return [...summary(delivery, verify), advice, trailersOf(delivery.change)].join('\n\n');
}

/** It never starts with the agent's own words, which could otherwise pass for a person's `/rouse`. */
export function revision(delivery: Delivery, hasChanged: boolean, verify?: string[]): string {
  const opening = hasChanged
    ? 'The agent has revised this.'
    : 'The agent has looked again, and changed nothing.';
  return [opening, ...summary(delivery, verify), trailersOf(delivery.change)].join('\n\n');
}

export function withdrawal(beadId: string): string {
  return `Rouse has closed this, because ${beadId} was cancelled or closed.`;
}
