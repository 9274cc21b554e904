import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { REQUESTS } from '../../services/ledger/transports/redis-messages.ts';
import { CATALOG, type OperationName } from '../../shared/protocol/catalog.ts';
import { createClient, PROTOCOL, SERVICE_CALLER } from '../../shared/protocol/client.ts';
import { codeOf, messageOf } from '../../shared/support/errors.ts';
import { newId } from '../../shared/support/ids.ts';
import { openService } from './service.ts';

type Shape = z.core.JSONSchema.JSONSchema;

const junk = fc.oneof(
  fc.constantFrom(undefined, null, true, -1, 0.5, 1e308, '', '\0', '\ud800', '__proto__', [], {}, [[true]]),
  fc.jsonValue({ maxDepth: 2 }),
);

/** Values of this shape with, here and there, a part replaced by junk. So most get past the first field. */
function nearly(shape: Shape, words: string[]): fc.Arbitrary<unknown> {
  const inner = (part: unknown) => nearly(part as Shape, words);
  const fitting = (): fc.Arbitrary<unknown> => {
    const choices = shape.anyOf ?? shape.oneOf;
    if (choices) return fc.oneof(...choices.map(inner));
    if ('const' in shape) return fc.constant(shape.const);
    if (shape.enum) return fc.constantFrom(...shape.enum);
    if (shape.prefixItems) return fc.tuple(...shape.prefixItems.map(inner));
    if (shape.items) return fc.array(inner(shape.items), { maxLength: 2 });
    if (shape.properties) {
      const fields = Object.entries(shape.properties).map(([name, part]) => [name, inner(part)]);
      return fc.record(Object.fromEntries(fields), { requiredKeys: shape.required ?? [] });
    }
    if (shape.type === 'string') return fc.constantFrom(...words);
    return shape.type === 'boolean' ? fc.boolean() : fc.constantFrom(0, 1, 3, 2 ** 53 - 1);
  };
  return fc.oneof({ weight: 9, arbitrary: fitting() }, { weight: 1, arbitrary: junk });
}

test.each(['local', 'redis', 'socket'] as const)(
  'every operation answers malformed input over the %s transport with a refusal, or with a result that fits and that a repeat gets too',
  async (name) => {
    const { transports, logged, beadId, runId, person } = await openService();
    const words = [
      beadId,
      runId,
      'dev',
      'show',
      'prj_a',
      'agt_a',
      '2027-01-01T00:00:00Z',
      'a'.repeat(64),
      ' ',
    ];
    const [accepted, refused] = [new Set<string>(), new Set<string>()];
    for (const [op, { input, output, callers, safeToRepeat }] of Object.entries(CATALOG)) {
      const caller = callers.includes('person') ? { actor: 'ann' } : SERVICE_CALLER;
      const inputs = nearly(z.toJSONSchema(input, { unrepresentable: 'any' }), words);
      for (const value of await fc.sample(inputs, { seed: 1, numRuns: 60 })) {
        const where = `${op} ${JSON.stringify(value)}`;
        const client = createClient(transports[name], { ...caller, request: newId('req') });
        const send = () => client[op as OperationName](value as never);
        const reply = await send().then(
          (result) => ({ result }),
          (error: unknown) => ({ error }),
        );
        if ('result' in reply) expect(output.safeParse(reply.result).error, where).toBeUndefined();
        else
          expect(codeOf(reply.error), `${where}: ${messageOf(reply.error)} ${logged}`).not.toMatch(
            /internal|unavailable/,
          );
        // A run's socket gives each request an id of its own, so an agent cannot repeat one.
        if ('result' in reply && !safeToRepeat && name !== 'socket')
          expect(await send(), `${where} again`).toEqual(reply.result);
        ('result' in reply ? accepted : refused).add(op);
      }
    }
    expect(refused.size).toBe(Object.keys(CATALOG).length);
    expect(accepted.size).toBeGreaterThan(name === 'socket' ? 12 : 30);
    // An agent cannot end a run, so it must have left no evidence.
    expect(await person.verify({})).toMatchObject(name === 'socket' ? { records: 0 } : { faults: [] });
  },
);

test("a run's socket answers whatever bytes it is sent", async () => {
  const { socketPath } = await openService();
  const send = async (request: string) => JSON.parse(await text(connect(socketPath).end(request))).error;
  const asking = (operation: unknown, input: unknown) =>
    JSON.stringify({ protocol: PROTOCOL, operation, input });
  expect(await send(asking('list', { status: true }))).toMatchObject({
    code: 'invalid',
    message: expect.stringContaining('status'),
  });
  expect(await send(asking('add', {}))).toMatchObject({
    code: 'invalid',
    message: expect.stringContaining('title'),
  });
  const deep = asking('list', { label: 0 }).replace('0}', `${'['.repeat(200_000)}${']'.repeat(200_000)}}`);
  for (const request of [
    '',
    '{',
    'null',
    '7',
    '"text"',
    '[]',
    asking('constructor', {}),
    asking(1, {}),
    deep,
    ' '.repeat(17e6),
  ])
    expect((await send(request)).code, request.slice(0, 60)).toBe('invalid');
});

test('a malformed message on Redis spoils no other request', async () => {
  const { connection, transports } = await openService();
  for (const message of [
    null,
    7,
    {},
    { from: 1, calls: 2 },
    { from: 'a', calls: [[1, null], [2], 3] },
    { from: 'a', calls: [[1, 5]] },
  ])
    await connection.publish(REQUESTS, message);
  await connection.redis.publish(`${connection.prefix}:${REQUESTS}`, 'not JSON');
  expect(await createClient(transports.redis, { actor: 'ann' }).list({})).toHaveLength(1);
});
