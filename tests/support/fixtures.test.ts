import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, it, onTestFinished } from 'vitest';
import { createBdLedger, hasBd } from './bd.ts';
import { redisUrl, startRedis } from './redis.ts';

async function send(url: string, command: string, ...args: string[]) {
  const client = new Redis(url, { retryStrategy: null }).on('error', () => {});
  return client.call(command, ...args).finally(() => client.disconnect());
}

it('shares a Redis', async () => {
  expect(await send(redisUrl(), 'ping')).toBe('PONG');
});

it('empties a private Redis on a flush and on a restart', async () => {
  const redis = await startRedis();
  onTestFinished(redis.stop);
  await send(redis.url, 'set', 'flushed', '1');
  await redis.flush();
  expect(await send(redis.url, 'dbsize')).toBe(0);

  await send(redis.url, 'set', 'lost', '1');
  await redis.kill();
  await expect(send(redis.url, 'ping')).rejects.toThrow();
  await redis.restart();
  expect(await send(redis.url, 'dbsize')).toBe(0);
});

it.skipIf(!hasBd)('seeds a real bd ledger that no other can see', () => {
  const dir = mkdtempSync(join(tmpdir(), 'rouse-bd-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const [ledger, other] = [createBdLedger(join(dir, 'a')), createBdLedger(join(dir, 'b'))];
  const [second, first, claimed] = ledger.seed([
    { dependsOn: ['beads-first'] },
    { id: 'beads-first', labels: ['dev', 'qa'], parent: 'beads-epic' },
    { status: 'in_progress', assignee: 'ada' },
    { id: 'beads-epic', issue_type: 'epic' },
  ]);
  const readyTasks = () => ledger.json('ready', '--type=task').map((bead) => bead.id);

  expect(readyTasks()).toEqual([first]);
  expect(ledger.json('show', first!)).toMatchObject([{ labels: ['dev', 'qa'], parent: 'beads-epic' }]);
  expect(ledger.json('show', claimed!)).toMatchObject([{ status: 'in_progress', assignee: 'ada' }]);
  ledger.bd('close', first!);
  expect(readyTasks()).toEqual([second]);
  expect(other.json('ready')).toEqual([]);
});
