import type { Client } from '../shared/protocol/client.ts';
import type { Report, ReportQuery, Unmerged } from '../shared/reports/report-schemas.ts';
import { parseSince } from '../shared/support/since.ts';
import { iso } from '../shared/support/time.ts';
import { presentDivergence } from './output/landing.ts';

async function asItStands(branch: Unmerged): Promise<Unmerged> {
  return { ...branch, ...(await presentDivergence(branch)) };
}

/** The report for someone on this host, whose time zone and repositories the ledger service may not know. */
export async function readReport(client: Client, { since, limit }: ReportQuery): Promise<Report> {
  const report = await client.report({ since: since === undefined ? since : iso(parseSince(since)), limit });
  return { ...report, branches: await Promise.all(report.branches.map(asItStands)) };
}
