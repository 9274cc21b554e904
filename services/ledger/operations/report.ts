import type { Report, ReportQuery } from '../../../shared/reports/report-schemas.ts';
import { reportOf } from '../../../shared/reports/report.ts';
import type { WritableStore } from '../writable-store.ts';
import { refreshView } from './locked-write.ts';

export async function report(store: WritableStore, query: ReportQuery): Promise<Report> {
  await refreshView(store, { scope: 'all', threads: 'unclosed' });
  return reportOf(store, await store.agentMap(), query);
}
