// How soon an agent starts, and what waiting costs.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import getPort from 'get-port';
import { sleep } from '../shared/support/time.ts';
import type { Project } from '../tests/support/folder.ts';
import { processesUnder } from '../tests/support/processes.ts';
import { until } from '../tests/support/wait.ts';
import { oneBdCall } from './baselines.ts';
import { cpuMs, figure, median, percentile, sample, type Row } from './measure.ts';
import {
  beads,
  commandMap,
  history,
  inProject,
  MODES,
  SIM,
  startFleet,
  type Mode,
  type Site,
} from './site.ts';

const STAMP = 'echo $EPOCHREALTIME >> "$HOME/starts"';
const STAMPING = commandMap(['bash', '-c', STAMP], 2);
const IDLE_MS = 60_000;

/** When the agent's own clock says that the nth of them started. */
function startOf({ base }: Project, index: number): Promise<number> {
  const file = join(base, 'starts');
  return until(
    () => existsSync(file) && Number(readFileSync(file, 'utf8').split('\n')[index]) * 1000,
    'an agent',
    60_000,
  );
}

/** `create` returns the moment from which the wait counts. Each bead comes to an idle fleet. */
async function waits(
  project: Project,
  mode: Mode,
  pauseMs: number,
  create: () => Promise<number>,
): Promise<number[]> {
  const fleet = await startFleet(project, mode, { api: true });
  await sleep(3000);
  const before = fleet.store.view.count('done');
  return sample(40, async (index) => {
    await sleep(pauseMs + Math.random() * pauseMs);
    const asked = await create();
    const wait = (await startOf(project, index)) - asked;
    await fleet.done(before + index + 1);
    return wait;
  });
}

function apiWaits(site: Site, mode: Mode): Promise<number[]> {
  return inProject(site, 'embedded', STAMPING, [], async (project) => {
    const port = await getPort();
    Object.assign(project.env, { ROUSE_PORT: String(port), ROUSE_TOKEN: 'a-token-for-the-benchmark' });
    const headers = {
      authorization: `Bearer ${project.env.ROUSE_TOKEN ?? ''}`,
      'content-type': 'application/json',
    };
    return waits(project, mode, 100, async () => {
      const asked = Date.now();
      await fetch(`http://127.0.0.1:${port}/api/beads`, {
        method: 'POST',
        headers,
        body: '{"title":"Go","labels":["dev"]}',
      });
      return asked;
    });
  });
}

function bdWaits(site: Site, mode: Mode, closed: number): Promise<number[]> {
  return inProject(site, 'bd', STAMPING, history(closed), (project) =>
    waits(project, mode, 400, async () => {
      project.ledger?.bd('create', 'Go', '--labels=dev');
      return Date.now();
    }),
  );
}

export async function* wake(site: Site): AsyncGenerator<Row> {
  const call = await oneBdCall(site);
  yield { work: 'Baseline: one bd call', result: `${figure(call)} ms` };
  const row = (work: string, values: number[], calls: number): Row => {
    const p95 = percentile(values, 0.95);
    const result = `p95 ${figure(p95)} ms: ${figure(p95 / call)} bd calls (median ${figure(median(values))} ms)`;
    return { work, result, target: `under ${calls}`, met: p95 < calls * call };
  };
  for (const mode of MODES) {
    yield row(`API request to agent started, embedded; ${mode}`, await apiWaits(site, mode), 1);
    const fresh = await bdWaits(site, mode, 0);
    yield row(`Plain \`bd create\` to agent started; ${mode}`, fresh, 6);
    const ratio = percentile(await bdWaits(site, mode, 10_000), 0.95) / percentile(fresh, 0.95);
    yield {
      work: `The same beside 10,000 closed beads; ${mode}`,
      result: `${figure(ratio)}× the p95`,
      target: '1.5× at most',
      met: ratio <= 1.5,
    };
  }
}

export async function* idle(site: Site): AsyncGenerator<Row> {
  for (const mode of MODES) {
    yield await inProject(site, 'bd', SIM, history(20), async (project) => {
      const { store } = await startFleet(project, mode, { api: true });
      await sleep(20_000);
      const cpu = (whose: 'own' | 'children'): number =>
        processesUnder(project.base).reduce((sum, pid) => sum + cpuMs(pid, whose), 0);
      const used = (): number[] => [cpu('own'), cpu('children'), 5000 * (store.health.get()?.bdCalls ?? NaN)];
      const before = used();
      await sleep(IDLE_MS);
      const [own = NaN, bd = NaN, calls = NaN] = used().map(
        (after, index) => (after - (before[index] ?? NaN)) / IDLE_MS,
      );
      const share = own + bd;
      return {
        work: `Idle on bd; ${mode}`,
        result: `${store.runs.list().length} agents, ${figure(calls)} calls in 5 s, ${figure(share * 100)}% of a core, of which bd ${figure(bd * 100)}`,
        target: '1 call, 1%',
        met: calls <= 1 && share < 0.01,
      };
    });
  }
}

export async function* recovery(site: Site): AsyncGenerator<Row> {
  yield await inProject(
    site,
    'embedded',
    commandMap(['bash', '-c', `${STAMP}; sleep 600`], 1),
    beads(1),
    async (project) => {
      const { processes } = await startFleet(project, 'separate services');
      await startOf(project, 0);
      await project.serve(['worker', '--role', 'dev']);
      const killedAt = Date.now();
      await processes.get('worker 0')?.stop('SIGKILL');
      const wait = ((await startOf(project, 1)) - killedAt) / 1000;
      return {
        work: "A killed worker's bead runs again",
        result: `${figure(wait)} s`,
        target: '30 s',
        met: wait <= 30,
      };
    },
  );
}
