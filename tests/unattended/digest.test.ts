import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startNotifier } from '../../services/notifier/notifier.ts';
import { Throttle } from '../../services/notifier/throttle.ts';
import { LiveAgentMap } from '../../shared/config/live-agent-map.ts';
import { Outboxes } from '../../shared/store/outboxes.ts';
import { openLedger } from '../ledger/open.ts';
import { script } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { openReceiver, UNWELCOME } from './receivers.ts';

/** A notifier in this process, with a webhook and Slack. */
async function openNotifier() {
  const { project, store } = await openLedger('embedded');
  const [webhook, slack] = await Promise.all([
    openReceiver(project, 'webhook'),
    openReceiver(project, 'slack'),
  ]);
  for (const name of ['WEBHOOK_URL', 'SLACK_URL', 'SIGNING_SECRET']) vi.stubEnv(name, project.env[name]);
  const warnings: string[] = [];
  const log = pino({ level: 'warn' }, { write: (line) => warnings.push(JSON.parse(line).msg) });
  const origin = () => ({ project: 'shop', mask: (text: string) => text });
  const start = ($notify = [webhook.entry(), slack.entry()]) => {
    const liveMap = new LiveAgentMap(project.setMap({ dev: script('true'), $notify }), log);
    onTestFinished(() => liveMap.stop());
    return startNotifier({ store, stateDir: project.stateDir, origin, log }, liveMap);
  };
  const park = (count: number) =>
    store.db.transaction(() => {
      for (let n = 0; n < count; n++) {
        store.eventLog.append({ type: 'parked', beadId: `beads-${n}`, reason: 'It failed' });
        store.eventLog.append({ type: 'resumed', role: 'dev' });
      }
    });
  return { project, store, webhook, slack, warnings, start, park };
}

test('a flood becomes digests that lose nothing, and the log is not cut under them', async () => {
  const { store, webhook, slack, start, park } = await openNotifier();
  await start().stop();
  park(1250);
  store.eventLog.trim(0);
  expect(store.eventLog.after(0, 5000)).toHaveLength(1250);
  await start().stop();

  const digests = webhook.taken();
  expect(digests.map(({ events }) => events.length)).toEqual([...Array(12).fill(100), 50]);
  expect(new Set(digests.flatMap(({ events }) => events.map(({ id }: { id: string }) => id))).size).toBe(
    1250,
  );
  expect(slack.taken()).toMatchObject([
    { text: expect.stringMatching(/^shop: 1250 events: parked 1250\n[^]*and 1240 more/) },
  ]);
  store.eventLog.trim(0);
  expect(store.eventLog.after(0, 5000)).toEqual([]);
});

test('a message that may have arrived is sent again as it was, whatever has happened since', async () => {
  const { webhook, start, park } = await openNotifier();
  webhook.setMood('fails');
  const notifier = start();
  park(8);
  await until(() => webhook.tries().length > 0, 'the first try');
  park(7);
  webhook.setMood('takes');
  await notifier.stop();
  await start().stop();
  expect(webhook.bodies('takes')[0]).toBe(webhook.bodies('fails')[0]);
  expect(webhook.taken().map(({ events }) => events.length)).toEqual([8, 7]);
});

test('only an event that is refused while later ones are taken is given up', async () => {
  const { project, store, webhook, warnings, start } = await openNotifier();
  const [command, down] = await Promise.all([
    openReceiver(project, 'command'),
    openReceiver(project, 'command', 'down'),
  ]);
  const receivers = [webhook, command, down];
  const tryOnce = () => start(receivers.map(({ entry }) => entry())).stop();
  await tryOnce();
  vi.setSystemTime(Date.now() - 61_000);
  store.db.transaction(() => {
    for (const beadId of [`${UNWELCOME}-1`, `${UNWELCOME}-2`, 'a', 'b', 'c', 'd'])
      store.eventLog.append({ type: 'parked', beadId, reason: 'It failed' });
  });
  vi.useRealTimers();
  const beadsTaken = ({ taken }: typeof down) =>
    taken().flatMap((message) => (message.events ?? [message]).map(({ beadId }: never) => beadId));
  const givenUp = () => warnings.filter((warning) => warning.startsWith('Gave up')).sort();
  const tryUntil = (some: typeof receivers) =>
    until(async () => {
      await tryOnce();
      return some.every((each) => beadsTaken(each).includes('d'));
    }, 'the last event');

  down.setMood('fails');
  await tryUntil([webhook, command]);
  expect(givenUp()).toEqual([
    expect.stringMatching(/command.*unwelcome-1 is parked.*exited with 65/),
    expect.stringMatching(/command.*unwelcome-2 is parked.*exited with 65/),
    expect.stringMatching(/webhook.*unwelcome-1 is parked.*400 Bad Request/),
    expect.stringMatching(/webhook.*unwelcome-2 is parked.*400 Bad Request/),
  ]);
  down.setMood('takes');
  await tryUntil([down]);
  for (const each of receivers) expect(beadsTaken(each)).toEqual(['a', 'b', 'c', 'd']);
});

test('a message that was taken before an outage is no reason to give up an event after it', async () => {
  const { project, store, warnings, start, park } = await openNotifier();
  // It is down but for the third try, and hangs on the fourth.
  project.write(
    'agents/flap.sh',
    `#!/bin/sh
echo >> tries
case $(($(wc -l < tries))) in 3) ;; 4) sleep 600;; *) exit 65;; esac`,
    0o755,
  );
  const receivers = [{ name: 'flap', command: ['./flap.sh'], timeoutSeconds: 2 }];
  await start(receivers).stop();
  vi.setSystemTime(Date.now() - 61_000);
  park(2);
  vi.useRealTimers();
  const notifier = start(receivers);
  const tries = join(project.dir, 'agents/tries');
  await until(() => existsSync(tries) && statSync(tries).size >= 5, 'the try after the hang');
  await until(
    () => warnings.some((each) => each.startsWith('Gave up')) || statSync(tries).size > 5,
    'its end',
  );
  await notifier.stop();
  expect(new Outboxes(store.db).count('flap')).toBe(2);
});

test('a receiver that fails now and then, without refusing, misses nothing', async () => {
  const { project, store, start, park } = await openNotifier();
  project.write(
    'agents/flaky.sh',
    `#!/bin/sh
echo >> tries
[ $(($(wc -l < tries) % 3)) = 0 ] && cat >> taken`,
    0o755,
  );
  const tryOnce = () => start([{ name: 'flaky', command: ['./flaky.sh'] }]).stop();
  await tryOnce();
  vi.setSystemTime(Date.now() - 61_000);
  park(2);
  vi.useRealTimers();
  await until(() => tryOnce().then(() => new Outboxes(store.db).count('flaky') === 0), 'an empty outbox');
  expect(readFileSync(join(project.dir, 'agents/taken'), 'utf8').trim().split('\n')).toHaveLength(2);
});

test('a stop gives up on a receiver that hangs, and removing it says what it never got', async () => {
  const { webhook, slack, warnings, start, park } = await openNotifier();
  webhook.setMood('hangs');
  const notifier = start([webhook.entry({ timeoutSeconds: 0.3 })]);
  park(2);
  await notifier.stop();
  await start([slack.entry()]).stop();
  expect(warnings.at(-1)).toBe('webhook is no longer in $notify, and never got 2 events');
  expect(slack.tries()).toEqual([]);
});

test('an event a second makes ten messages, and then a digest every twenty seconds', () => {
  const throttle = new Throttle(100);
  const sizes: number[] = [];
  for (let second = 0, waiting = 1; second < 70; second++, waiting++) {
    const size = throttle.take(waiting, false, second * 1001);
    if (size > 0) sizes.push(size);
    waiting -= size;
  }
  expect(sizes).toEqual([...Array(10).fill(1), 11, 20, 20]);
});
