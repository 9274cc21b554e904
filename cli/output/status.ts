import { claimedSince } from '../../shared/domain/bead.ts';
import { dollarsText, spendText } from '../../shared/domain/spend.ts';
import type { Output } from '../../shared/protocol/catalog.ts';
import { describePullRequest } from '../../shared/reports/pull-requests.ts';
import type { Counts, RoleStatus, Status } from '../../shared/reports/schemas.ts';
import type { Standing } from '../../shared/store/view/view.ts';
import { oneLine, plural } from '../../shared/support/text.ts';
import { ago, STATE_STYLES } from './beads.ts';
import { printKeptWorkspaces } from './kept-workspaces.ts';
import { describeQueue } from './landing.ts';
import { inline, print, printLines } from './print.ts';
import { printSchedules } from './schedules.ts';
import { printTable } from './table.ts';

function countsLine({ total, done, claimed, ready, blocked, other }: Counts): string {
  const records = other > 0 ? ` | ${other} other` : '';
  return `${total} total | ${done} done | ${claimed} claimed | ${ready} ready | ${blocked} blocked${records}`;
}

function detailOf({ bead, state }: Standing): string {
  return state === 'claimed'
    ? `${bead.assignee ?? 'someone'}, ${ago(claimedSince(bead))}`
    : `P${bead.priority}`;
}

function spentToday({ today, counted, budget: { dollars } }: RoleStatus): string | undefined {
  const used = spendText(today);
  if (!used || !dollars || today.dollars === 0) return used && `today ${used}`;
  const sinceResumed =
    counted.dollars < today.dollars ? `; since its fresh budget, ${dollarsText(counted.dollars)}` : '';
  return `today ${used}${sinceResumed} of ${dollarsText(dollars)}`;
}

async function printRoles({ roles }: Status): Promise<void> {
  if (roles.length === 0) return;
  await printLines(['', inline('Roles', 'bold')]);
  await printTable(
    [],
    roles.map((each) => [
      each.role,
      `${each.ready} ready`,
      each.slots > 0 ? `${each.running} of ${plural(each.slots, 'slot')} busy` : 'no worker',
      spentToday(each),
      each.sandbox?.state,
      each.pause && { text: `paused: ${oneLine(each.pause.reason)}`, style: 'yellow' },
    ]),
  );
}

/** Each once, after the roles that it concerns. */
function sandboxGaps(roles: RoleStatus[]): string[] {
  const gaps = roles.flatMap(({ role, sandbox }) => sandbox?.gaps.map((gap) => ({ role, gap })) ?? []);
  return [...Map.groupBy(gaps, ({ gap }) => gap)].map(
    ([gap, all]) => `${all.map(({ role }) => role).join(', ')}: ${gap}`,
  );
}

function remarksOf({
  roles,
  ledger,
  quiet,
  unrouted,
  questions,
  reviews,
  parked,
  notices,
  undelivered,
}: Status): string[] {
  return [
    ledger.error && `The fleet cannot read the ledger: ${oneLine(ledger.error)}`,
    quiet.includes('watcher') && 'No watcher is answering, so no new work starts.',
    unrouted > 0 && `The map has no agent for ${plural(unrouted, 'ready bead')}. See 'rouse inbox'.`,
    questions > 0 && `Waiting for an answer: ${plural(questions, 'bead')}. See 'rouse questions'.`,
    reviews > 0 && `Waiting for a review: ${plural(reviews, 'bead')}. See 'rouse reviews'.`,
    parked > 0 && `Parked: ${plural(parked, 'bead')}. See 'rouse list --parked'.`,
    ...undelivered.map(
      ({ receiver, message, waiting }) =>
        `Cannot notify ${receiver}${waiting > 0 ? ` of ${plural(waiting, 'event')}` : ''}. ${message}`,
    ),
    ...sandboxGaps(roles),
    ...notices.map(({ beadId, message }) => `${beadId}: ${oneLine(message)}`),
  ].filter((remark) => typeof remark === 'string');
}

export async function printStatus({ status, groups }: Output<'overview'>): Promise<void> {
  print(countsLine(status.counts));
  for (const { state, beads } of groups.filter((group) => group.beads.length > 0)) {
    await printLines(['', inline(state.charAt(0).toUpperCase() + state.slice(1), STATE_STYLES[state])]);
    await printTable(
      [],
      beads.map((standing) => [
        { text: standing.bead.id, style: 'cyan' },
        detailOf(standing),
        standing.bead.title,
      ]),
    );
    const more = status.counts[state] - beads.length;
    if (more > 0) print(`and ${more} more: rouse list --state ${state}`);
  }
  await printRoles(status);
  if (status.landing.length > 0) {
    await printLines(['', inline('Landing', 'bold')]);
    print(status.landing.map(describeQueue).join('\n'));
  }
  if (status.pullRequests.length > 0) {
    const lines = status.pullRequests.map((each) => inline(describePullRequest(each)));
    await printLines(['', inline('Pull requests', 'bold'), ...lines]);
  }
  await printSchedules(status.schedules);
  await printKeptWorkspaces(status.keptWorkspaces);
  const remarks = remarksOf(status);
  if (remarks.length > 0) print(`\n${remarks.join('\n')}`);
}
