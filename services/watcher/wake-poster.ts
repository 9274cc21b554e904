import type { AgentMap } from '../../shared/config/agent-map.ts';
import type { Candidate, Changes, Gate } from '../../shared/domain/schemas/fleet.ts';
import { landingQueueOf, type Queues } from '../../shared/redis/queues.ts';
import { agentsToWake, passesGates } from '../../shared/store/startable.ts';
import { chunks } from '../../shared/support/lists.ts';
import type { Log } from '../../shared/support/log.ts';

/** BullMQ's priorities end near 2.1 million: five bands, within which older beads come first. */
const BAND = 400_000;
const FIRST_JOBS = 32;
const JOBS_PER_CALL = 500;

interface Posted {
  role: string;
  jobId: string;
}

/** The seq makes a new id for each change, so that the record of an old job never swallows a new one. */
function jobIdOf({ id, seq }: Candidate): string {
  return `wake-${encodeURIComponent(id)}-${seq}`;
}

/** Keeps exactly one WAKE in each role's queue for each bead that the role may start. */
export class WakePoster {
  #posted = new Map<string, Posted[]>();
  #gates: readonly Gate[] = [];
  /** By role, the id of the last hint for its check slots. */
  readonly #landingHints = new Map<string, string>();
  readonly #unrouted = new Set<string>();

  constructor(
    private readonly queues: Queues,
    private readonly log: Log,
  ) {}

  async update(agentMap: AgentMap, { candidates, others }: Changes): Promise<void> {
    const stale = candidates.flatMap(({ id }) => this.#posted.get(id) ?? []);
    for (const [id, ran] of others) {
      const jobs = this.#posted.get(id) ?? [];
      // The only job of a bead that has run is the one that started it, and clears itself.
      if (!ran || jobs.length > 1) stale.push(...jobs);
      this.#posted.delete(id);
    }
    await this.#remove(stale);
    await this.#post(agentMap, candidates, () => false);
  }

  async #jobsInRedis(agentMap: AgentMap): Promise<Map<string, Set<string>>> {
    const read = async (role: string): Promise<[string, Set<string>]> => [
      role,
      new Set(await this.queues.role(role).getRanges(['prioritized', 'waiting', 'active'], 0, -1)),
    ];
    return new Map(await Promise.all([...agentMap.roles.keys()].map(read)));
  }

  /** Makes the queues equal to all the beads that may start, whatever was lost or left in them. */
  async repair(agentMap: AgentMap, gates: readonly Gate[], pages: AsyncIterable<Candidate[]>): Promise<void> {
    [this.#posted, this.#gates] = [new Map<string, Posted[]>(), gates];
    const inRedis = await this.#jobsInRedis(agentMap);
    for await (const candidates of pages)
      await this.#post(agentMap, candidates, ({ role, jobId }) => inRedis.get(role)?.delete(jobId) ?? false);
    await this.#remove([...inRedis].flatMap(([role, ids]) => [...ids].map((jobId) => ({ role, jobId }))));
  }

  /** One hint at a time for each role that has a landing job. The slot that takes it causes the next, if there is more. */
  async hintLanding(wanted: { role: string; version: number }[]): Promise<void> {
    for (const { role, version } of wanted) {
      const [queue, earlier, jobId] = [
        this.queues.named(landingQueueOf(role)),
        this.#landingHints.get(role),
        `land-${version}`,
      ];
      this.#landingHints.set(role, jobId);
      await Promise.all([
        queue.add('LAND', {}, { jobId }),
        earlier && earlier !== jobId && queue.remove(earlier),
      ]);
    }
  }

  async #post(agentMap: AgentMap, candidates: Candidate[], isThere: (job: Posted) => boolean): Promise<void> {
    // A few go first, so that work starts while the rest are added.
    for (const some of [
      candidates.slice(0, FIRST_JOBS),
      ...chunks(candidates.slice(FIRST_JOBS), JOBS_PER_CALL),
    ]) {
      const missing = some.flatMap((bead) => this.#route(agentMap, bead)).filter((job) => !isThere(job));
      for (const [role, jobs] of Map.groupBy(missing, (job) => job.role)) {
        await this.queues.role(role).addBulk(
          jobs.map(({ jobId, label, bead }) => ({
            name: 'WAKE',
            data: { label, beadId: bead.id },
            opts: {
              jobId,
              priority: 1 + Math.min(Math.max(bead.priority, 0), 4) * BAND + (bead.ordinal % BAND),
            },
          })),
        );
      }
    }
  }

  #route(agentMap: AgentMap, bead: Candidate): (Posted & { label: string; bead: Candidate })[] {
    const jobId = jobIdOf(bead);
    const routed = agentsToWake(agentMap, bead);
    const agents = routed.filter((agent) => passesGates(this.#gates, agent, bead.id));
    this.#posted.set(
      bead.id,
      agents.map(({ role }) => ({ role, jobId })),
    );
    const labels = bead.labels?.join(', ') || 'eng-mgr';
    if (routed.length === 0 && !bead.assignee && !this.#unrouted.has(labels)) {
      this.#unrouted.add(labels);
      this.log.warn(
        { beadId: bead.id },
        `No agent mapping for label '${labels}'. ${bead.id}, and others like it, wait until there is one`,
      );
    }
    return agents.map(({ role, label }) => ({ role, label, jobId, bead }));
  }

  /** A job that a worker holds cannot be removed, and need not be. */
  async #remove(jobs: Posted[]): Promise<void> {
    for (const some of chunks(jobs, JOBS_PER_CALL))
      await Promise.all(some.map(({ role, jobId }) => this.queues.role(role).remove(jobId)));
  }
}
