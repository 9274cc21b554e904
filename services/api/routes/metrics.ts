// The totals come from the state directory, so they hold across restarts and are the same from every API.
import { Counter, Gauge, Registry } from 'prom-client';
import { BEAD_STATES } from '../../../shared/domain/bead.ts';
import type { ActivityRow } from '../../../shared/domain/schemas/fleet.ts';
import type { QueueStatus } from '../../../shared/reports/landing-schemas.ts';
import type { RoleStatus } from '../../../shared/reports/schemas.ts';
import { SECOND } from '../../../shared/support/time.ts';
import type { Reader } from '../reader.ts';
import type { Depths } from '../schemas/fleet.ts';
import type { Routes } from './routes.ts';

type Sample = [labels: Record<string, string>, value: number];

const ONE_BUCKET = 2 ** 31;

const BY_ROLE: [name: string, help: string, value: (role: RoleStatus) => number][] = [
  ['role_ready', 'Ready beads that route to the role', (role) => role.ready],
  ['role_running', 'Live runs', (role) => role.running],
  ['role_replicas', 'Live workers', (role) => role.replicas],
  ['role_slots', 'Slots in all its live workers', (role) => role.slots],
  ['role_paused', '1 while the role is paused', (role) => Number(Boolean(role.pause))],
];

const BY_QUEUE: [name: string, help: string, value: (queue: QueueStatus) => number][] = [
  ['landing_submissions', 'Beads in the merge queue', (queue) => queue.submissions],
  ['landing_checking', 'Of those, the ones that a job has in hand', (queue) => queue.checking],
  ['landing_kept', 'Of those, the ones that wait for a red tip to be mended', (queue) => queue.kept],
  ['branch_red', '1 while the merge branch fails its check', (queue) => Number(queue.tip === 'red')],
  ['branch_ahead', 'Commits whose work the base lacks', (queue) => queue.base?.ahead ?? 0],
  ['branch_behind', 'Commits of the base that the merge branch lacks', (queue) => queue.base?.behind ?? 0],
];

const BY_OUTCOME: [name: string, help: string, value: (row: ActivityRow) => number][] = [
  ['runs_total', 'Finished runs', (row) => row.runs],
  ['run_seconds_total', 'Time that finished runs took', (row) => row.runMs / SECOND],
  ['wait_seconds_total', 'Time from ready to started, of finished runs', (row) => row.waitMs / SECOND],
  ['tokens_total', 'Tokens that finished runs used', (row) => row.tokens],
  ['dollars_total', 'Cost of the runs that gave a price', (row) => row.dollars],
  ['unpriced_runs_total', 'Runs that used tokens and gave no price', (row) => row.unpriced],
];

function measure(reader: Reader, depths: Depths): Registry {
  const registry = new Registry();
  const add = (name: string, help: string, samples: Sample[] | number): void => {
    const all: Sample[] = typeof samples === 'number' ? [[{}, samples]] : samples;
    const shape = {
      name: `rouse_${name}`,
      help,
      labelNames: Object.keys(all[0]?.[0] ?? {}),
      registers: [registry],
    };
    if (all.length === 0) return;
    const metric = name.endsWith('_total') ? new Counter(shape) : new Gauge(shape);
    for (const [labels, value] of all) metric.inc(labels, Math.max(value, 0));
  };
  const { store, status } = reader.snapshot();
  const { holder, error, syncedAt = '' } = status.ledger;
  const health = store.health.get();
  // A submitted run is counted under its final outcome, since a counter must never fall.
  const totals = store.activity.series(0, ONE_BUCKET).filter(({ outcome }) => outcome !== 'submitted');

  add(
    'beads',
    'Beads by state',
    BEAD_STATES.map((state) => [{ state }, status.counts[state]]),
  );
  add('questions', 'Beads that wait for an answer', status.questions);
  add('reviews', 'Changes that wait for a person', status.reviews);
  add('parked', 'Parked beads', status.parked);
  add('unrouted', 'Ready beads that no role takes', status.unrouted);
  add(
    'queue_jobs',
    'Jobs in each queue; absent while Redis is down',
    (depths.error ? [] : depths.items).flatMap(({ role, waiting, active }): Sample[] => [
      [{ role, state: 'waiting' }, waiting],
      [{ role, state: 'active' }, active],
    ]),
  );
  for (const [name, help, value] of BY_ROLE)
    add(
      name,
      help,
      status.roles.map((role) => [{ role: role.role }, value(role)]),
    );
  for (const [name, help, value] of BY_QUEUE)
    add(
      name,
      help,
      status.landing.map((queue) => [{ repo: queue.repo, branch: queue.branch }, value(queue)]),
    );
  for (const [name, help, value] of BY_OUTCOME)
    add(
      name,
      help,
      totals.map((row) => [{ role: row.role, outcome: row.outcome }, value(row)]),
    );
  add('lock_waits_total', 'Times that the ledger service took the lock', health?.lockWaits.count ?? 0);
  add(
    'lock_wait_seconds_total',
    'Time that it waited for the lock',
    (health?.lockWaits.totalMs ?? 0) / SECOND,
  );
  add('bd_calls_total', 'Calls that it made to bd', health?.bdCalls ?? 0);
  add('redis_up', '1 while Redis answers', Number(!depths.error));
  add('ledger_up', '1 while a ledger service runs without a fault', Number(Boolean(holder) && !error));
  add(
    'view_age_seconds',
    'Since the view last equalled the ledger',
    (Date.now() - (Date.parse(syncedAt) || 0)) / SECOND,
  );
  return registry;
}

export const metricRoutes: Routes = async (app, { reader, queues }) => {
  app.get('/metrics', { schema: { tags: ['Fleet'], summary: 'Prometheus metrics' } }, async (_, reply) => {
    const registry = measure(reader, await queues.depths());
    return reply.type(registry.contentType).send(await registry.metrics());
  });
};
