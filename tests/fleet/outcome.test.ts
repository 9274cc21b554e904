import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { judge, type Conclusion } from '../../services/ledger/scheduling/outcome.ts';

const maybe = <T>(value: T) => fc.constantFrom(undefined, value);
const failure = { class: 'agent_blocker', message: 'It broke' } as const;
const terms = {
  maxAttempts: 3,
  backoffSeconds: 5,
  limits: { handoffs: 5, questions: 5, created: 50, depth: 3 },
  perBead: {},
};
const claim = {
  stamp: 's',
  label: 'dev',
  actor: 'a',
  terms,
  root: 'b',
  depth: 0,
  before: { labels: [], comments: 0 },
};
const flag = fc.boolean();

const facts = fc.tuple(
  fc.record({
    id: fc.constant('r'),
    beadId: fc.constant('b'),
    claim: fc.constant(claim),
    closeReason: maybe('Did it'),
    cancelledBy: fc.constantFrom(undefined, undefined, 'ada'),
    work: maybe({ commit: 'c', base: 'b', changed: true }),
    capped: maybe('Too many'),
  }),
  fc.constantFrom<Conclusion>(
    { kind: 'passed' },
    { kind: 'finished' },
    { kind: 'returned', reason: 'It conflicts', conflicts: ['a'] },
    { kind: 'failed', failure },
    { kind: 'failed', failure: { ...failure, pause: {} } },
    { kind: 'interrupted' },
    { kind: 'lost' },
  ),
  fc.record({
    ours: fc.constantFrom(true, true, false),
    blocked: flag,
    children: fc.constantFrom('none', 'none', 'open', 'closed'),
    asking: flag,
    answered: flag,
    relabelled: flag,
    unseen: fc.constantFrom(false, false, true),
  }),
  fc.record({ beadId: fc.constant('b'), attempts: fc.nat(2), handoffs: fc.nat(4), questions: fc.nat(4) }),
);

test('whatever a run ends with, the promises about its bead hold', async () => {
  const outcomes = new Set<string>();
  const promises = fc.property(facts, ([run, ending, bead, past]) => {
    const { outcome, step, progress } = judge(run, ending, bead, past, 0);
    outcomes.add(outcome);
    const earned =
      run.closeReason &&
      ending.kind === 'passed' &&
      !run.cancelledBy &&
      bead.ours &&
      !bead.unseen &&
      !bead.asking &&
      !bead.blocked &&
      bead.children !== 'open';
    expect(step.action === 'close').toBe(Boolean(earned));
    expect(step.action === 'none').toBe(!bead.ours);
    if (!progress) return;
    // A split bead closes without another run, which would pass the news over.
    expect(bead.unseen && progress.hold === 'split').toBe(false);
    expect(progress.attempts).toBe(past.attempts + Number(outcome === 'failed'));
    if (progress.attempts === 3 || progress.questions === 5) expect(step.action).toBe('park');
    if (step.action === 'park') expect(step.comment).toContain('rouse retry b');
  });
  await fc.assert(promises, { seed: 1, numRuns: 5000 });
  expect(outcomes.size).toBe(9);
});

test('a run that was lost hands on the files that it started from', () => {
  const run = { id: 'lost', beadId: 'b', claim };
  const bead = {
    ours: true,
    blocked: false,
    children: 'none',
    asking: true,
    answered: false,
    relabelled: false,
  } as const;
  const past = { beadId: 'b', attempts: 0, handoffs: 0, questions: 0, filesFrom: 'earlier' };
  const artifacts = [{ name: 'prompt.md', sha256: '', sizeBytes: 0 }];
  const filesFrom = (kind: 'lost' | 'interrupted') =>
    judge({ ...run, artifacts }, { kind }, bead, past, 0).progress?.filesFrom;
  expect([filesFrom('lost'), filesFrom('interrupted')]).toEqual(['earlier', 'lost']);
});
