import { report, reportQuery } from '../../reports/report-schemas.ts';
import { PEOPLE, tool, type Operation } from '../operation.ts';

export const REPORT_OPERATIONS = {
  report: {
    callers: PEOPLE,
    safeToRepeat: true,
    tool: tool(
      'reads',
      'Says what was done since a time, what it cost, what is not yet merged, and what needs a person.',
    ),
    input: reportQuery,
    output: report,
  },
} satisfies Record<string, Operation>;
