import { describe, expect, test } from 'vitest';
import { comparable } from '../../services/ledger/backends/bd/reader.ts';
import { beadsOfRows, queryFor, UNCLOSED } from '../../services/ledger/backends/bd/tables.ts';
import { supports } from '../../services/ledger/backends/bd/versions.ts';
import { hasBd } from '../support/bd.ts';
import { openLedger } from './open.ts';

const many = Array.from({ length: 60 }, (_, n) => ({ id: `beads-n${n}x`, labels: ['dev'] }));
const byId = <T extends { id: string }>(beads: T[]) => new Map(beads.map((bead) => [bead.id, bead]));

async function openBd(skip: (when: boolean, why: string) => void) {
  const opened = await openLedger('bd');
  const ledger = opened.project.ledger!;
  skip(!supports(ledger.version, 'knownTables'), 'Only the tables of bd 0.62 are read');
  ledger.seed(many);
  const commands = () => opened.wrapper!.calls().map(({ args }) => args[0]);
  return { ...opened, ledger, commands };
}

describe.skipIf(!hasBd)("bd's tables", () => {
  test('give each bead exactly as `bd list` prints it', async ({ skip }) => {
    const { ledger } = await openBd(skip);
    const text = `é 🙂 "q" 'a' \\ \n\t<b>`;
    ledger.seed([
      {
        id: 'beads-epic',
        issue_type: 'epic',
        priority: 0,
        labels: ['b', 'a,b', 'Z', text],
        estimated_minutes: 0,
      },
      {
        ...Object.fromEntries(
          ['description', 'design', 'notes', 'acceptance_criteria', 'owner', 'external_ref'].map((field) => [
            field,
            text,
          ]),
        ),
        id: 'beads-full',
        parent: 'beads-epic',
        dependsOn: ['beads-n2x', 'beads-n10x'],
        metadata: { nested: { text, list: [1, null] } },
        defer_until: '2999-01-01T00:00:00Z',
        due_at: '2030-01-01T12:00:00Z',
      },
      { id: 'beads-gate', await_type: 'timer', timeout: 5e9, waiters: ['ann'] },
      { id: 'beads-template', is_template: true },
    ]);
    ledger.bd('update', 'beads-n1x', '--claim', '--set-metadata=a=b');
    ledger.bd('dep', 'add', 'beads-n3x', 'beads-n4x', '--type=related');
    ledger.bd('comments', 'add', 'beads-n3x', text);
    ledger.bd('close', 'beads-n5x');
    const listed = ledger.json('list', '--limit=0', '--include-gates', '--include-templates').map(comparable);
    expect(listed).toHaveLength(63);
    expect(byId(beadsOfRows(ledger.bd('sql', '--json', queryFor(UNCLOSED)))!)).toStrictEqual(byId(listed));
  });

  test("serve a large ledger, and show a person's changes", async ({ skip }) => {
    const { ledger, ready, commands } = await openBd(skip);
    expect(await ready()).toHaveLength(60);
    ledger.bd('dep', 'add', 'beads-n1x', 'beads-n2x');
    const before = commands().length;
    expect(await ready()).not.toContain('beads-n1x');
    expect(commands().slice(before)).toEqual(['sql']);
  });

  test.for([
    { kind: 'fail', text: 'unknown function' },
    { kind: 'text', text: '[]' },
    { kind: 'text', text: '[{"id":"beads-n1x","title":"From another ledger","status":"open","wisps":0}]' },
  ] as const)('give way to `bd list` when they answer $text', async (fault, { skip }) => {
    const { wrapper, ready, commands } = await openBd(skip);
    wrapper!.setFault({ ...fault, only: ['sql'] });
    expect(await ready()).toEqual(many.map(({ id }) => id).sort());
    expect(commands()).toContain('sql');
  });

  test('give way to `bd list` where there are ephemeral beads', async ({ skip }) => {
    const { ledger, client } = await openBd(skip);
    ledger.bd('create', 'Passing', '--ephemeral');
    expect(await client.list({ status: 'open' })).toHaveLength(ledger.json('list', '--limit=0').length);
  });
});
