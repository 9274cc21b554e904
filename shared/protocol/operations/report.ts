import { report, reportQuery } from '../../reports/report-schemas.ts';
import { PEOPLE, type Operation } from '../operation.ts';

export const REPORT_OPERATIONS = {
  report: { callers: PEOPLE, safeToRepeat: true, input: reportQuery, output: report },
} satisfies Record<string, Operation>;
