import { expect, test } from 'vitest';
import { cost } from '../../services/api/dashboard/parts/format.ts';
import { NO_SPEND } from '../../shared/domain/spend.ts';

test('a cost below a cent is not shown as zero', () => {
  expect([0, 0.0015, 0.25].map((dollars) => cost({ ...NO_SPEND, dollars }))).toEqual([
    '$0.00',
    '$0.0015',
    '$0.25',
  ]);
});
