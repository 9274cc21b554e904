import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { codeOf } from '../../shared/support/errors.ts';
import { hasBd } from '../support/bd.ts';
import { sized } from '../support/size.ts';
import { openLedger } from './open.ts';

const pick = fc.nat(1000);
const operation = fc.oneof(
  { weight: 3, arbitrary: fc.record({ op: fc.constant('add'), after: fc.option(pick, { freq: 2 }) }) },
  { weight: 2, arbitrary: fc.record({ op: fc.constant('child'), of: pick }) },
  {
    weight: 2,
    arbitrary: fc.record({
      op: fc.constant('link'),
      of: pick,
      to: pick,
      type: fc.constantFrom('blocks', 'blocks', 'related'),
    }),
  },
  {
    weight: 4,
    arbitrary: fc.record({
      op: fc.constantFrom('claim', 'close', 'close', 'reopen', 'park', 'unlink'),
      of: pick,
    }),
  },
);
type Operation = { op: string; of?: number; to?: number; after?: number | null; type?: string };

/** Applies an operation, and says how it went. */
async function apply(
  { client, store, bd }: Awaited<ReturnType<typeof openLedger>>,
  ids: string[],
  step: Operation,
) {
  const at = (index = 0) => ids[index % ids.length]!;
  const id = at(step.of);
  const title = `bead ${ids.length}`;
  const actions: Record<string, () => Promise<unknown>> = {
    add: async () =>
      ids.push((await client.add({ title, dependsOn: step.after == null ? [] : [at(step.after)] })).id),
    child: async () => ids.push((await client.add({ title, parent: id })).id),
    link: () => bd('dep', 'add', id, at(step.to), `--type=${step.type}`),
    unlink: async () => {
      const edges = store.view.bead(id)?.dependencies ?? [];
      const target = ids.find((other) => edges.some((edge) => edge.depends_on_id === other));
      if (target) await bd('dep', 'remove', id, target);
    },
    claim: () => client.claim({ id }),
    close: () => client.close({ id }),
    reopen: () => bd('update', id, '--status=open', '--assignee='),
    park: () => bd('update', id, '--status=blocked'),
  };
  return actions[step.op]!().then(() => 'ok', codeOf);
}

describe.skipIf(!hasBd)('the two ledgers', () => {
  test.each(sized([1], [1, 2, 3]))(
    'agree with each other and with `bd ready` after the same random operations (seed %i)',
    async (seed) => {
      const [embedded, bd] = [await openLedger('embedded'), await openLedger('bd')];
      const [embeddedIds, bdIds]: [string[], string[]] = [[], []];
      const steps = [
        { op: 'add' },
        ...(await fc.sample(operation, { seed, numRuns: Number(process.env.AGREEMENT_STEPS ?? 40) })),
      ];
      const outcomes = new Set<string>();
      for (const [index, step] of steps.entries()) {
        const where = `step ${index}: ${JSON.stringify(step)}`;
        const outcome = await apply(embedded, embeddedIds, step);
        outcomes.add(outcome);
        expect(await apply(bd, bdIds, step), where).toBe(outcome);
        const truth = bd.project
          .ledger!.json('ready', '--limit=0')
          .map(({ title }) => title)
          .sort();
        expect(await embedded.ready(), where).toEqual(truth);
        expect(await bd.ready(), where).toEqual(truth);
      }
      expect([...outcomes]).toEqual(expect.arrayContaining(['ok', 'conflict']));
    },
  );
});
