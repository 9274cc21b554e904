import { expect, test } from 'vitest';
import { z } from 'zod';
import { ownFilesIn } from '../../services/ledger/review/own-files.ts';
import { loadAgentMap, mapJsonSchema } from '../../shared/config/map-file.ts';
import { createProject } from '../support/project.ts';

const load = (settings: object) =>
  loadAgentMap(createProject().setMap({ dev: { runner: 'claude', env: ['SHARED'] }, ...settings }));
const weekly = { cron: '0 3 * * 1', title: 'Update' };

test.each([
  [{ command: ['x'] }, '$notify: expected an array of receivers'],
  [[{}], '$notify.0: expected exactly one of command, url and urlEnv'],
  [[{ command: './push.sh' }], '$notify.0.command: expected an array of arguments'],
  [[{ command: ['x'], format: 'slack' }], '$notify.0.format: it needs url or urlEnv'],
  [[{ command: ['x'], events: ['done'] }], '$notify.0.events.0: Invalid option: expected one of "question"'],
  [[{ command: ['x'] }, { command: ['x'] }], "$notify.1: another receiver is also called 'x'"],
  [[{ urlEnv: 'https://example.com/x' }], '$notify.0.urlEnv: expected the name of a variable'],
  [[{ url: 'file:///x' }], '$notify.0.url: expected an http or https address'],
  [[{ url: 'https://a:b@example.com' }], '$notify.0.url: it holds a login'],
  [[{ url: 'https://example.com', format: 'Slack' }], "$notify.0.url: Slack's address is a secret"],
  [[{ urlEnv: 'A', format: 'ntfy', secretEnv: 'B' }], '$notify.0.secretEnv: only a webhook is signed'],
  [[{ urlEnv: 'A', tokenEnv: 'SHARED' }], "$notify.0: no agent may see SHARED, but 'dev' is given it"],
  [[{ urlEnv: 'ANTHROPIC_HOOK' }], "no agent may see ANTHROPIC_HOOK, but 'dev' is given it"],
])('the fault in the key notify %j is named', ($notify, message) => {
  expect(() => load({ $notify })).toThrow(message);
});

test.each([
  [[{ ...weekly, cron: '* * * * * *' }], '$schedules.0.cron: expected five fields'],
  [[{ ...weekly, cron: '61 3 * * 1' }], '$schedules.0.cron: Invalid value for minute: 61'],
  [[{ ...weekly, cron: '0 0 30 2 *' }], '$schedules.0.cron: that day never comes'],
  [[{ ...weekly, timeZone: 'Berlin' }], '$schedules.0.timeZone: expected the name of a time zone'],
  [[{ ...weekly, title: ' ' }], '$schedules.0.title: It is blank'],
  [[{ cron: '@daily' }], '$schedules.0.title: it is required'],
  [[{ ...weekly, label: 'dev' }], '$schedules.0: Unrecognized key: "label"'],
  [[weekly, weekly], '$schedules.1.title: another schedule has the same title'],
])('the fault in the key schedules %j is named', ($schedules, message) => {
  expect(() => load({ $schedules })).toThrow(message);
});

test("an editor knows both keys, and a receiver's script is protected", () => {
  const settings = {
    $notify: [
      { command: ['./push.sh'], events: ['question', 'parked'] },
      { urlEnv: 'SLACK_URL', format: 'slack' },
    ],
    $schedules: [{ ...weekly, labels: ['dev'] }],
  };
  const editor = z.fromJSONSchema(mapJsonSchema());
  const mistyped = [{ $notify: [{ comand: ['x'] }] }, { $schedules: [{ title: 'No time' }] }];
  expect([settings, ...mistyped].map((map) => editor.safeParse(map).success)).toEqual([true, false, false]);
  const map = load(settings);
  expect(ownFilesIn(map, `${map.dir}/..`)).toContain('agents/push.sh');
});
