// What notifications and schedules cost a fleet, and how fast it starts and stops in the background.
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { openServedStore } from '../shared/store/store.ts';
import { until } from '../tests/support/wait.ts';
import { figure, median, sample, timed, type Row } from './measure.ts';
import { beads, inProject, SIM, startFleet, timeDrain, type Site } from './site.ts';

const BEADS = 2000;

async function listen(listener: RequestListener): Promise<{ url: string; close(): void }> {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/topic`,
    close: () => server.close().closeAllConnections(),
  };
}

async function drainCost(site: Site, taking: string, failing: string): Promise<Row> {
  const $notify = [{ url: taking }, { url: failing }];
  const $schedules = Array.from({ length: 10 }, (_, n) => ({ cron: '0 3 29 2 *', title: `Task ${n}` }));
  const times: [number[], number[]] = [[], []];
  for (let round = 0; round < site.rounds; round++) {
    for (const [index, map] of [SIM, { ...SIM, $notify, $schedules }].entries()) {
      const { ms } = await inProject(site, 'embedded', map, beads(BEADS), (project) =>
        timeDrain(project, 'one command', BEADS),
      );
      times[index]?.push(ms);
    }
  }
  const [without = NaN, withThem = NaN] = times.map(median);
  return {
    work: `A drain of ${figure(BEADS)} beads with two receivers, one failing, and ten schedules`,
    result: `${figure(withThem)} ms: ${figure(withThem / without)}× a drain without them`,
  };
}

function backlog(site: Site, receiver: object, count: number): Promise<number> {
  return inProject(site, 'embedded', { ...SIM, $notify: [receiver] }, [], async (project) => {
    await project.ok(['drain']);
    const store = openServedStore(project.stateDir);
    store?.db.transaction(() => {
      for (let n = 0; n < count; n++)
        store.eventLog.append({ type: 'parked', beadId: `beads-${n}`, reason: 'It failed' });
    });
    store?.db.close();
    return timed(() => project.ok(['drain']));
  });
}

export async function* unattended(site: Site): AsyncGenerator<Row> {
  let received = 0;
  const taking = await listen((request, response) =>
    request.resume().on('end', () => response.end(() => received++)),
  );
  const failing = await listen((_, response) => response.writeHead(503).end());
  const { url } = taking;
  try {
    yield await drainCost(site, url, failing.url);

    yield await inProject(site, 'embedded', { ...SIM, $notify: [{ url }] }, [], async (project) => {
      const fleet = await startFleet(project, 'one command');
      const times = await sample(7, async () => {
        await project.ok(['resume']);
        const before = received;
        await project.ok(['pause']);
        return timed(() => until(() => received > before, 'the webhook'));
      });
      await fleet.stop();
      return {
        work: "From the end of 'rouse pause' until a webhook has it, median",
        result: `${figure(median(times))} ms`,
      };
    });

    for (const format of ['webhook', 'ntfy']) {
      for (const count of [10, 20_000]) {
        const before = received;
        const ms = await backlog(site, { url, format }, count);
        yield {
          work: `A drain that only delivers a backlog of ${figure(count)} events; ${format}`,
          result: `${figure(ms)} ms, in ${received - before} messages`,
        };
      }
    }

    yield await inProject(site, 'embedded', SIM, [], async (project) => {
      const upMs = await timed(() => project.ok(['up', '--detach']));
      const stopMs = await timed(() => project.ok(['stop']));
      return { work: "'up --detach', and then 'stop'", result: `${figure(upMs)} ms; ${figure(stopMs)} ms` };
    });
  } finally {
    for (const server of [taking, failing]) server.close();
  }
}
