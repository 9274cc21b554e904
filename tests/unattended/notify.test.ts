import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { Database } from '../../shared/store/database.ts';
import { Outboxes } from '../../shared/store/outboxes.ts';
import { statusOf } from '../fleet/agents.ts';
import { OWN_FILE, shop } from '../landing/shop.ts';
import { site } from '../sandbox/site.ts';
import { processesUnder } from '../support/processes.ts';
import { createProject, script, type Project } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { openEachKind, openReceiver, SECRET_PATH, SIGNING_SECRET } from './receivers.ts';

const TEAM = { dev: script('true', { closeOnSuccess: true }), broken: script('exit 1', { maxAttempts: 1 }) };
const PARKED = { events: ['parked'] };

function undelivered({ stateDir }: Project, receiver: string) {
  const db = new Database(join(stateDir, 'state.db'));
  const count = new Outboxes(db).count(receiver);
  db.close();
  return count;
}

test('each kind of receiver gets an event once, through a hang, a kill, failures and a prune', async () => {
  const project = createProject();
  const receivers = await openEachKind(project);
  const witness = await openReceiver(project, 'webhook', 'witness');
  const all = [...receivers, witness];
  project.setMap({ ...TEAM, $notify: all.map(({ entry }) => entry({ ...PARKED, timeoutSeconds: 60 })) });
  const each = (mood: 'hangs' | 'fails' | 'takes', count: number) =>
    until(
      () => receivers.every(({ bodies }) => bodies(mood).length >= count),
      `${count} tries that ${mood}`,
      70_000,
    );

  for (const { setMood } of receivers) setMood('hangs');
  const first = await project.ok(['add', 'First', '-l', 'broken']);
  const killed = project.start(['up']);
  await each('hangs', 1);
  // Neither the fleet nor another receiver waits for them.
  const second = await project.ok(['add', 'Second', '-l', 'broken']);
  await until(() => witness.taken().length === 2, 'the witness to hear of both');
  // A kill before Rouse has stored the witness's answer would rightly repeat the message.
  await until(() => undelivered(project, 'witness') === 0, 'Rouse to know that it has');
  await killed.stop('SIGKILL');
  await until(() => processesUnder(project.base).length === 0, 'the hanging command to die with Rouse');
  await project.ok(['prune', '--older-than', '0']);

  for (const { setMood } of receivers) setMood('fails');
  const fleet = project.start(['up']);
  await each('fails', 1);
  await until(async () => (await project.json(['status'])).undelivered.length === 4, 'status to say so');
  const status = await project.ok(['status']);
  expect(status).toContain('Cannot notify slack of 2 events. It answered 503 Service Unavailable.');
  expect(status).toContain('Cannot notify command of 2 events. It exited with 3: No signal');

  for (const { setMood } of receivers) setMood('takes');
  await each('takes', 2);
  const { stderr } = await fleet.stop();
  await project.ok(['drain']);
  for (const { bodies } of all)
    expect(bodies('takes')).toEqual([expect.stringContaining(first), expect.stringContaining(second)]);
  for (const { tries } of receivers.slice(0, 2)) {
    const ids = new Set(tries().map(({ body }) => JSON.parse(body).id));
    expect([...ids]).toEqual(witness.taken().map(({ id }) => id));
  }
  expect((await project.json(['status'])).undelivered).toEqual([]);
  expect(stderr + status).not.toContain(SECRET_PATH);

  for (const { body, headers } of receivers[1]!.tries()) {
    const verify = (text: string) =>
      new Webhook(SIGNING_SECRET).verify(text, headers as Record<string, string>);
    expect(verify(body)).toMatchObject({ id: headers!['webhook-id'], type: 'parked' });
    expect(() => verify(body.replace('parked', 'landed'))).toThrow('No matching signature');
  }
});

test('a drain sends every type of event before it exits, each with its page', async () => {
  const { project, entry, drain } = shop();
  const [all, usual] = await Promise.all([
    openReceiver(project, 'command'),
    openReceiver(project, 'webhook'),
  ]);
  project.env.ROUSE_PUBLIC_URL = 'https://rouse.example.com/';
  const asks = (text: string, more = {}) => script(`rouse ask $ROUSE_BEAD_ID '${text}'`, more);
  project.setMap({
    $notify: [
      all.entry({ events: ['question', 'review', 'parked', 'paused', 'landed', 'idle'] }),
      usual.entry(),
    ],
    lands: entry(OWN_FILE),
    reviewed: entry(OWN_FILE, { review: 'person' }),
    asks: asks('Which port?'),
    consults: script(
      `grep -q ANSWER: "$ROUSE_PROMPT_FILE" && bd close $ROUSE_BEAD_ID || rouse ask $ROUSE_BEAD_ID 'For a role'`,
      { answeredBy: 'dev' },
    ),
    missing: { runner: 'command', command: ['no-such-program'] },
    ...TEAM,
  });
  const labels = ['lands', 'reviewed', 'asks', 'consults', 'missing', 'broken'];
  await project.seed(labels.map((label) => ({ id: `beads-${label}`, title: label, labels: [label] })));
  await drain();

  const eventsOf = ({ taken }: typeof all) =>
    taken()
      .flatMap((message) => message.events ?? message)
      .sort((a, b) => a.type.localeCompare(b.type));
  const page = (path: string) => `https://rouse.example.com${path}`;
  expect(eventsOf(all)).toMatchObject([
    {
      type: 'idle',
      url: page('/'),
      summary: 'Rouse is idle, with 3 beads done',
      detail: 'Waiting for you: 1 question, 1 review, 1 parked bead.',
    },
    { type: 'landed', url: page('/beads/beads-lands'), branch: 'rouse/integration' },
    { type: 'parked', url: page('/beads/beads-broken'), title: 'broken' },
    { type: 'paused', url: page('/'), role: 'missing', detail: expect.stringContaining('no-such-program') },
    { type: 'question', url: page('/beads/beads-asks'), detail: 'Which port?' },
    { type: 'review', url: page('/review/beads-reviewed'), next: 'rouse diff beads-reviewed' },
  ]);
  expect(eventsOf(usual).map(({ id }) => id)).toEqual(
    eventsOf(all).flatMap(({ id, type }) => (type === 'landed' ? [] : id)),
  );
});

test('two ledger services send each event once, and a receiver that is added gets no history', async () => {
  const project = createProject();
  const [early, late] = await Promise.all(
    ['early', 'late'].map((name) => openReceiver(project, 'webhook', name)),
  );
  project.setMap({ ...TEAM, $notify: [early!.entry()] });
  const id = await project.ok(['add', 'Work', '-l', 'dev']);
  // As under Compose, only the ledger service has the receivers' secrets.
  const without = { env: { EARLY_URL: undefined, LATE_URL: undefined, SIGNING_SECRET: undefined } };
  const ledgers = await Promise.all([project.serve(['ledger']), project.serve(['ledger'])]);
  await Promise.all([['watcher'], ['worker', '--role', 'dev']].map((args) => project.serve(args, without)));
  await until(() => early!.taken().length > 0, 'the fleet to fall idle');
  expect(await statusOf(project, id)).toBe('closed');

  project.setMap({ ...TEAM, $notify: [early!.entry(), late!.entry()] });
  await until(() => ledgers.every(({ stderr }) => stderr.includes('Loaded the changed')), 'the new map');
  await project.ok(['pause', 'dev']);
  await until(() => late!.taken().length > 0, 'the pause');
  await Promise.all(ledgers.map((ledger) => ledger.stop()));
  expect([early, late].map((each) => each!.taken().map(({ type }) => type))).toEqual([
    ['idle', 'paused'],
    ['paused'],
  ]);
});

test("a bead's text stays text, and no secret reaches a message or an agent", async () => {
  const project = createProject();
  const receivers = await openEachKind(project);
  const [command, , slack, ntfy] = receivers;
  Object.assign(project.env, { DEPLOY_KEY: 'dummy-deploy-key', NTFY_TOKEN: 'tk_dummy-token' });
  const question = `<@U1> "quoted"\r\nPriority: 5 ${'語'.repeat(5000)}`;
  const [asked, seen] = [project.write('question', question), join(project.dir, 'env')];
  project.setMap({
    $notify: receivers.map(({ name, entry }) =>
      entry({ events: ['question'], ...(name === 'ntfy' && { tokenEnv: 'NTFY_TOKEN' }) }),
    ),
    dev: script(`env > '${seen}'; rouse ask $ROUSE_BEAD_ID "$(cat '${asked}')"`, { env: ['DEPLOY_KEY'] }),
  });
  const hostile = '<!channel> @here & <https://example.com|x> $(touch ran)';
  await project.seed([
    { title: `${hostile}\r\nX-Email: a ${project.env.SLACK_URL} dummy-deploy-key`, labels: ['dev'] },
  ]);
  await project.ok(['drain']);

  expect(command!.taken()).toMatchObject([
    { title: `${hostile}\r\nX-Email: a [masked SLACK_URL] [masked DEPLOY_KEY]` },
  ]);
  const [{ text, mrkdwn }] = slack!.taken();
  expect(text).toContain('&lt;!channel&gt; @\u200bhere &amp; &lt;https://example.com|x&gt;');
  expect([text.match(/[<>]/), mrkdwn]).toEqual([null, false]);
  const [{ path, headers }] = ntfy!.tries();
  expect([path, headers!.authorization, headers!['x-email'], headers!.priority]).toEqual([
    '/',
    'Bearer tk_dummy-token',
    undefined,
    undefined,
  ]);
  const [{ topic, title, message }] = ntfy!.taken();
  expect([topic, title, message]).toEqual([
    SECRET_PATH,
    expect.stringContaining(hostile),
    expect.stringContaining('"quoted"\nPriority: 5'),
  ]);
  expect(Buffer.byteLength(message)).toBeLessThan(4096);
  expect(text + title).not.toMatch(/dummy-/);
  expect(readFileSync(seen, 'utf8').match(/dummy-.*|whsec_.*/g)).toEqual(['dummy-deploy-key']);
});

test('a confined agent cannot read the file of keys, even in a folder that it may read', async () => {
  const { project, said } = site(
    'cat ~/conf/plain ~/conf/keys.env > ~/out/read; env > ~/out/env; true',
    {},
    { read: ['~/conf'] },
  );
  project.write('../conf/plain', 'plain\n');
  const keys = project.write('../conf/keys.env', 'SLACK_URL=dummy-slack\n');
  await project.ok(['add', 'Work', '-l', 'dev']);
  await project.ok(['drain', '--keys', keys]);
  expect([said('read'), said('env')]).toEqual(['plain', expect.not.stringContaining('dummy-slack')]);
});

test('doctor --notify sends each receiver a test, and names what is wrong with one', async () => {
  const project = createProject();
  const receivers = await openEachKind(project);
  await project.ok(['add', 'Makes the ledger']);
  const findings = async (...args: string[]) =>
    JSON.parse((await project.run(['doctor', '--json', ...args])).stdout)
      .filter(({ check }: { check: string }) => check.startsWith('notify'))
      .map(({ ok, detail }: { ok: boolean; detail: string }) => ok || detail);

  const keys = project.write('keys.env', `\ufeff# Slack\r\nSLACK_URL="${project.env.SLACK_URL}"\r\n\r\n`);
  project.env.SLACK_URL = undefined;
  project.setMap({ ...TEAM, $notify: receivers.map(({ entry }) => entry()) });
  expect(await findings()).toEqual([true, true, 'SLACK_URL is not set.', true]);
  expect(await findings('--notify', '--keys', keys)).toEqual([true, true, true, true]);
  for (const { bodies } of receivers)
    expect(bodies('takes')).toEqual([expect.stringContaining('A test from Rouse')]);

  for (const { setMood } of receivers) setMood('hangs');
  Object.assign(project.env, { WORDS: 'not base64!', ROOT_URL: new URL(project.env.NTFY_URL!).origin });
  const unusable = [
    { urlEnv: 'WORDS' },
    { urlEnv: 'ROOT_URL', format: 'ntfy' },
    { urlEnv: 'WEBHOOK_URL', secretEnv: 'WORDS' },
    { command: ['no-such-program'] },
  ];
  project.setMap({
    ...TEAM,
    $notify: [...receivers.map(({ entry }) => entry({ timeoutSeconds: 0.2 })), ...unusable],
  });
  expect(await findings('--notify', '--keys', keys)).toEqual([
    ...Array(4).fill('It did not answer within 0.2 s.'),
    'WORDS must hold an http or https address.',
    expect.stringContaining('ROOT_URL must end in a topic'),
    expect.stringContaining('WORDS must hold a secret in base64'),
    "The program 'no-such-program' is missing, or not executable.",
  ]);
});
