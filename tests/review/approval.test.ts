import { expect, test } from 'vitest';
import { applyReport } from '../../services/ledger/landing/job-results.ts';
import { nextJob, startJob } from '../../services/ledger/landing/next-job.ts';
import { verdictIn } from '../../shared/domain/review.ts';
import { emptyQueue } from '../../shared/store/merge-queues.ts';

test('approved work that is found to be protected on a newer tip waits for approval again', () => {
  const queue = emptyQueue('repo', 'branch');
  const terms = { label: 'dev', role: 'dev', settings: 's', batch: 8, retries: 1, review: 'reviewer' };
  const place = { runId: 'run', beadId: 'bead', priority: 2, arrival: 0, passedOver: 0, pushed: [] };
  queue.submissions.push({ ...terms, ...place, stage: { kind: 'passed' }, approved: true });
  const report = (findings) => {
    const job = { ...nextJob(queue, 'dev')!, id: 'job' };
    startJob(queue, job);
    return applyReport(queue, job, { survey: { tip: 'tip' }, onto: 'tip', ...findings });
  };

  report({ placements: [['run', { kind: 'protected', files: ['check.sh'] }]] });
  const check = { commit: 'top', passed: true, output: '' };
  expect(report({ placements: [['run', { kind: 'stacked', commit: 'top' }]], check }).land).toBe(false);
  expect(queue.submissions[0]?.stage.kind).toBe('review');
});

test.each([
  ['Approve: fine', 'approve'],
  ['**APPROVED**\r\nAll is well', 'approve'],
  ['Changes requested: add a test', 'changes'],
  ['Approve once it has a test', undefined],
  ['Do not approve.', undefined],
  ['Не могу approve: тесты падают', undefined],
  ['不能 approve.', undefined],
  ['✅ _Approved_', 'approve'],
  ['Changes look good to me', undefined],
])('the close reason %j is the verdict %s', (reason, verdict) => {
  expect(verdictIn(reason)).toBe(verdict);
});
