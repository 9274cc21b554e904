import { expect, onTestFinished, test, vi } from 'vitest';
import { forgetOldRequests, keepAnswer, keptAnswer } from '../../services/ledger/request-log.ts';
import { openStore } from '../../shared/store/store.ts';
import { DAY } from '../../shared/support/time.ts';

test('a jump of the clock forgets old requests, but not the latest, which may yet be repeated', () => {
  const { db } = openStore(undefined, { kind: 'embedded', dir: '', file: 'ledger.db' });
  onTestFinished(() => void [vi.useRealTimers(), db.close()]);
  for (let n = 0; n < 2000; n++) keepAnswer(db, `request ${n}`, n);
  forgetOldRequests(db);
  expect(keptAnswer(db, 'request 0')).toEqual({ result: 0 });

  vi.setSystemTime(Date.now() + 2 * DAY);
  forgetOldRequests(db);
  expect([0, 1999].map((n) => keptAnswer(db, `request ${n}`))).toEqual([undefined, { result: 1999 }]);
});
