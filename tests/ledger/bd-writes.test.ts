import { expect, test } from 'vitest';
import { parentOf } from '../../shared/domain/bead.ts';
import { onBothLedgers } from '../support/project.ts';
import { openLedger } from './open.ts';

onBothLedgers('a write through `bd`', (kind) => {
  test('is refused by the same rules, and then changes nothing', async () => {
    const { bd, client, store } = await openLedger(kind);
    const { id: a } = await client.add({ title: 'A' });
    const { id: b } = await client.add({ title: 'B', dependsOn: [a] });
    const before = store.view.list().map(({ bead }) => bead);
    const refused: [string, RegExp][] = [
      [`create C --deps ${b},blocks:${a}`, /cycle/],
      [`create C --parent ${a} --deps blocks:${a}`, /cycle/],
      [`create C -t epic --deps ${a}`, /epic/],
      ['create C --deps nothing', /no bead 'nothing'/],
      ['create C -p 9', /priority/],
      [`update ${a} nothing --title C`, /no bead 'nothing'/],
      [`update ${a} --parent ${b}`, /cycle/],
      [`label add ${a} nothing x`, /no bead 'nothing'/],
      [`dep add ${a} ${b}`, /cycle/],
      [`dep add ${b} ${a} --blocked-by ${b}`, /ID BLOCKER/],
      [`dep remove ${a} ${b}`, /does not depend/],
    ];
    for (const [line, reason] of refused) await expect(bd(...line.split(' ')), line).rejects.toThrow(reason);
    expect((await client.list({})).map(({ bead }) => bead)).toEqual(before);
  });

  test("gives a child its parent's labels only if it has none, and moves it to another parent", async () => {
    const { bd, client, store } = await openLedger(kind);
    const { id: first } = await client.add({ title: 'First', labels: ['dev'] });
    const { id: second } = await client.add({ title: 'Second' });
    const titled = (title: string) => store.view.list({ search: title })[0]!.bead;
    await bd('create', 'Plain', '--parent', first);
    await bd('create', 'Labelled', '--parent', first, '-l', 'qa');
    expect([titled('Plain').labels, titled('Labelled').labels]).toEqual([['dev'], ['qa']]);
    await bd('update', titled('Plain').id, '--parent', second);
    expect(parentOf(titled('Plain'))).toBe(second);
  });
});
