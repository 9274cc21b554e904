// Checks `$notify` and `$schedules`.
import { connectTo } from '../../services/notifier/connect.ts';
import { testNotification } from '../../services/notifier/notification.ts';
import type { AgentMap } from '../../shared/config/agent-map.ts';
import { loadSettings } from '../../shared/config/settings.ts';
import { messageOf, RouseError } from '../../shared/support/errors.ts';
import { originOf } from '../launch/notifier.ts';
import { firingTime } from '../output/schedules.ts';
import type { Check } from './finding.ts';

export async function checkReceivers(
  check: Check,
  agentMap: AgentMap,
  stateDir: string,
  sendsTest = false,
): Promise<void> {
  if (sendsTest && agentMap.receivers.length === 0)
    await check('notify', () =>
      Promise.reject(new RouseError('invalid', 'The map has no receiver in $notify.')),
    );
  for (const receiver of agentMap.receivers) {
    await check(`notify ${receiver.name}`, async () => {
      const send = await connectTo(receiver);
      const { command, format = 'webhook', secretEnv, events } = receiver;
      const gets = `gets ${events.join(', ')}${command || format !== 'webhook' || secretEnv ? '' : ', unsigned'}`;
      if (!sendsTest) return `${gets}; --notify sends a test`;
      const origin = originOf(agentMap, loadSettings(), stateDir);
      await send(testNotification(origin), new AbortController().signal).catch((error: unknown) => {
        throw new RouseError('unavailable', origin.mask(messageOf(error)));
      });
      return `took a test message, and ${gets}`;
    });
  }
}

export async function checkSchedules(check: Check, agentMap: AgentMap): Promise<void> {
  for (const schedule of agentMap.schedules) {
    await check(`schedule ${schedule.title}`, () => {
      const roles = agentMap.route(schedule).map(({ role }) => role);
      const time = firingTime(schedule.nextAfter(Date.now()), schedule.timeZone);
      return `next ${time}, for ${roles.join(' or ') || 'a person, since no agent has its labels'}`;
    });
  }
}
