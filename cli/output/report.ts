// The report for people. Its parts are worded once, and then laid out for a terminal or as Markdown.
import { costText, spendText } from '../../shared/domain/spend.ts';
import { describePullRequest } from '../../shared/reports/pull-requests.ts';
import type { Report, ReportedBead, Unmerged } from '../../shared/reports/report-schemas.ts';
import { plural, sentence } from '../../shared/support/text.ts';
import { MINUTE } from '../../shared/support/time.ts';
import { wordsOf } from './inbox.ts';
import { markdownTable, markdownText } from './markdown.ts';
import { inline, printLines } from './print.ts';
import { printTable } from './table.ts';

const COLUMNS = ['Bead', 'State', 'Change', 'Runs', 'Cost', 'Title'];

/** All its text is plain, and may hold anything that a person or an agent wrote. */
interface Section {
  heading: string;
  rows?: string[][];
  items: string[];
}

/** Such as `2027-01-05 18:00`, on this host's clock. */
function localTime(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * MINUTE)
    .toISOString()
    .slice(0, 16)
    .replace('T', ' ');
}

function totalsOf({ spend, outcomes, running, beadCount }: Report): string {
  if (spend.runs === 0 && beadCount === 0) return 'Nothing has run.';
  const endings = Object.entries({ ...outcomes, 'under way': running })
    .filter(([, count]) => count > 0)
    .map(([outcome, count]) => `${count} ${outcome}`);
  const used = spendText(spend);
  return [
    `${plural(beadCount, 'bead')}, ${plural(spend.runs, 'run')}${endings.length > 0 ? `: ${endings.join(', ')}` : ''}.`,
    used && `Used ${used}.`,
    spend.estimated > 0 && `The cost of ${plural(spend.estimated, 'run')} is an estimate.`,
    spend.unpriced > 0 && `The cost of ${plural(spend.unpriced, 'run')} is unknown.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function changeText(change: ReportedBead['change']): string {
  if (!change) return change === null ? 'pruned' : '';
  const { files, added, removed, incomplete } = change;
  return `${incomplete ? 'over ' : ''}${plural(files, 'file')} +${added} -${removed}`;
}

function beadsOf({ beads, beadCount }: Report): Section {
  const more = beadCount - beads.length;
  return {
    heading: 'Beads',
    rows: beads.map(({ beadId, state, change, spend, title }) => [
      beadId,
      state,
      changeText(change),
      plural(spend.runs, 'run'),
      costText(spend),
      title,
    ]),
    items: more > 0 ? [`and ${more} more`] : [],
  };
}

function unmergedOf({ branch, base, beads, submissions }: Unmerged): Section {
  const ahead = base?.ahead ?? 0;
  return {
    heading: base ? `Not yet in ${base.name}` : `Not yet on ${branch}`,
    items: [
      ...(ahead > 0
        ? [`${branch} has ${plural(ahead, 'commit')} to merge${beads.length > 0 ? ':' : '.'}`]
        : []),
      ...beads.map(({ beadId, title }) => `${beadId} ${title}`),
      ...(submissions > 0 ? [`In the queue for ${branch}: ${plural(submissions, 'bead')}.`] : []),
    ],
  };
}

function flakyOf({ flaky }: Report): Section {
  return {
    heading: 'Flaky checks',
    items: flaky.map(
      ({ at, branch, beadIds }) =>
        `At ${localTime(at)} the check failed and then passed, on ${[...beadIds, branch].filter(Boolean).join(', ')}.`,
    ),
  };
}

function needsOf({ inbox: { total, items } }: Report): Section {
  const lines = items
    .map(wordsOf)
    .map(([subject, news, next]) => `${subject}: ${sentence(news)} Next: ${next}`);
  const more = total - items.length;
  return { heading: 'Needs you', items: more > 0 ? [...lines, `and ${more} more: rouse inbox`] : lines };
}

function sectionsOf(report: Report): Section[] {
  return [
    beadsOf(report),
    ...report.branches.map(unmergedOf),
    { heading: 'Pull requests', items: report.pullRequests.map(describePullRequest) },
    flakyOf(report),
    needsOf(report),
  ].filter(({ rows = [], items }: Section) => rows.length + items.length > 0);
}

export async function printText(report: Report): Promise<void> {
  await printLines([inline(`Since ${localTime(report.since)}`, 'bold'), totalsOf(report)]);
  for (const { heading, rows, items } of sectionsOf(report)) {
    await printLines(['', inline(heading, 'bold')]);
    if (rows) await printTable([], rows);
    await printLines(items.map((item) => inline(item)));
  }
}

export function printMarkdown(report: Report): Promise<void> {
  return printLines([
    `# From ${localTime(report.since)} to ${localTime(report.until)}`,
    '',
    markdownText(totalsOf(report)),
    ...sectionsOf(report).flatMap(({ heading, rows, items }) => [
      '',
      `## ${markdownText(heading)}`,
      ...(rows ? ['', ...markdownTable(COLUMNS, rows)] : []),
      ...(items.length > 0 ? ['', ...items.map((item) => `- ${markdownText(item)}`)] : []),
    ]),
  ]);
}
