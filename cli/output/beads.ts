import { parentOf, type Bead, type BeadState, claimedSince } from '../../shared/domain/bead.ts';
import type { Spend } from '../../shared/domain/schemas/fleet.ts';
import { spendText } from '../../shared/domain/spend.ts';
import type { Standing } from '../../shared/store/view/view.ts';
import { escapeControls, plural } from '../../shared/support/text.ts';
import { span } from '../../shared/support/time.ts';
import { inline, printLines, type Style } from './print.ts';
import { printTablePages } from './table.ts';

export const STATE_STYLES: Record<BeadState, Style> = {
  ready: 'green',
  claimed: 'yellow',
  blocked: 'red',
  done: 'dim',
  other: 'dim',
};

export function ago(time: string): string {
  return `${span(Date.now() - Date.parse(time))} ago`;
}

/** With the fields that `bd list` works out. */
export function jsonOf({ bead, comments }: Standing): Bead {
  return { ...bead, parent: parentOf(bead), comment_count: comments };
}

export function printBeads(pages: AsyncIterable<Standing[]>): Promise<void> {
  return printTablePages(['ID', 'PRI', 'STATE', 'LABELS', 'ASSIGNEE', 'TITLE'], pages, ({ bead, state }) => [
    { text: bead.id, style: 'cyan' },
    `P${bead.priority}`,
    { text: state, style: STATE_STYLES[state] },
    bead.labels?.join(','),
    bead.assignee,
    typeof bead.summary === 'string' ? bead.summary : bead.title,
  ]);
}

function factsOf({ bead, state }: Standing, spend?: Spend): [string, string | undefined][] {
  const claimed = state === 'claimed' ? `, since ${ago(claimedSince(bead))}` : '';
  const used = spend && spendText(spend);
  return [
    ['State', `${state} (${bead.status} ${bead.issue_type}, P${bead.priority})`],
    ['Labels', bead.labels?.join(', ')],
    ['Assignee', bead.assignee && bead.assignee + claimed],
    ['Created', [bead.created_at, bead.created_by].filter(Boolean).join(' by ')],
    ['Deferred', bead.defer_until],
    ['Closed', bead.closed_at],
    ['Used', used && `${used}, in ${plural(spend.runs, 'run')}`],
    ['Links', bead.dependencies?.map((edge) => `${edge.depends_on_id} (${edge.type})`).join(', ')],
  ];
}

function passagesOf(bead: Bead): [string, unknown][] {
  return [
    ['Description', bead.description],
    ['Design', bead.design],
    ['Acceptance criteria', bead.acceptance_criteria],
    ['Notes', bead.notes],
    ['Close reason', bead.close_reason],
    ...(bead.comments ?? []).map(({ author, created_at: at, text }): [string, string] => [
      `${author || 'Someone'}, ${ago(at)}`,
      text,
    ]),
  ];
}

/** Passages are indented, so that no text can pass for another bead or comment. */
function pageOf(standing: Standing, spend?: Spend): string {
  const { bead } = standing;
  return [
    `${inline(bead.id, 'cyan')} ${inline(bead.title, 'bold')}`,
    ...factsOf(standing, spend).flatMap(([name, value]) =>
      value ? `${inline(name.padEnd(9), 'dim')} ${inline(value)}` : [],
    ),
    ...passagesOf(bead).flatMap(([name, text]) =>
      typeof text === 'string' && text.trim()
        ? `\n${inline(name, 'bold')}\n${escapeControls(text.trimEnd()).replace(/^(?=.)/gm, '  ')}`
        : [],
    ),
  ].join('\n');
}

export function printPages(standings: Standing[], spends: Spend[] = []): Promise<void> {
  return printLines([standings.map((standing, index) => pageOf(standing, spends[index])).join('\n\n')]);
}
