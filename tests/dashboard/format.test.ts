import { expect, test } from 'vitest';
import { dollars } from '../../services/api/dashboard/parts/format.ts';

test('a cost below a cent is not shown as zero', () => {
  expect([0, 0.0015, 0.25].map(dollars)).toEqual(['$0.00', '$0.0015', '$0.25']);
});
