// One plain answer to "why is this bead not running?", with the next thing to do.
import type { AgentMap } from '../config/agent-map.ts';
import { claimedSince } from '../domain/bead.ts';
import { isOurs } from '../domain/claim.ts';
import { bodyOf, openQuestions } from '../domain/thread.ts';
import type { Progress } from '../store/progress.ts';
import { makerAtWork } from '../store/startable.ts';
import type { Store } from '../store/store.ts';
import { requireStanding, type Standing } from '../store/view/view.ts';
import { headline, oneLine, plural, shellWord } from '../support/text.ts';
import { span } from '../support/time.ts';

export const WHY_CODES = [
  'closed',
  'running',
  'waiting',
  'claimed',
  'parked',
  'set-aside',
  'not-work',
  'blocked',
  'deferred',
  'children',
  'assigned',
  'unrouted',
  'held',
  'paused',
  'backoff',
  'no-worker',
  'slots-full',
  'starting',
] as const;

export interface Why {
  code: (typeof WHY_CODES)[number];
  summary: string;
  /** What a person can do about it, if anything is called for. */
  next?: string;
  /** For a blocked bead: the beads between it and the one at the root, that one last. */
  chain?: string[];
}

const ago = (time: string): string => span(Date.now() - Date.parse(time));
const sentence = (text: string): string => oneLine(text, 600).replace(/[^.!?…]$/, '$&.');

class Explainer {
  constructor(
    private readonly store: Store,
    private readonly agentMap: AgentMap | undefined,
  ) {}

  explain(id: string): Why {
    const chain = this.#chainFrom(id);
    const root = chain.at(-1);
    if (root === undefined) return this.#own(requireStanding(this.store.view, id));
    const cause = this.#own(requireStanding(this.store.view, root));
    const through = chain.length > 1 ? `, and through ${plural(chain.length - 1, 'bead')} for ${root}` : '';
    return {
      code: 'blocked',
      summary: `${id} waits for ${chain[0] ?? root}${through}. ${cause.summary}`,
      next: cause.next,
      chain,
    };
  }

  #chainFrom(id: string): string[] {
    const { view } = this.store;
    const chain = new Set([id]);
    for (const link of chain) {
      const { state, bead } = requireStanding(view, link);
      if (state !== 'blocked' || bead.status !== 'open') break;
      const next = view.blockers(link)[0] ?? view.heldAncestor(link);
      if (next) chain.add(next);
    }
    return [...chain].slice(1);
  }

  #own(standing: Standing): Why {
    const { bead, state, family } = standing;
    const { id, status } = bead;
    const progress = this.store.progress.get(id);
    const run = this.store.runs.openOn(id);
    if (state === 'done')
      return {
        code: 'closed',
        summary: `${id} is closed: ${sentence(bead.close_reason ?? 'no reason was given')}`,
      };
    if (run?.state === 'created') {
      const summary = `${id} has the HWLAB session ${run.id}, which waits for a worker.`;
      return { code: 'no-worker', summary, next: 'Start one: rouse serve hwlab-agent-worker' };
    }
    if (run) {
      const doing = run.outcome
        ? `has ended as ${run.outcome}, which is being written to the ledger`
        : `has been running for ${ago(run.createdAt)}`;
      return {
        code: 'running',
        summary: `${id} ${doing} (${run.role}, attempt ${run.attempt}).`,
        next: `Follow it: rouse logs -f ${id}`,
      };
    }
    if (state === 'claimed') return this.#claimed(standing, progress);
    if (status === 'blocked' && progress.hold === 'parked') {
      return {
        code: 'parked',
        summary: `${id} is parked. ${sentence(headline(progress.reason ?? ''))}`,
        next: `Put the cause right (see rouse logs ${id}), then: rouse retry ${id}`,
      };
    }
    if (state === 'other')
      return { code: 'not-work', summary: `${id} is a record (${bead.issue_type}, ${status}), not work.` };
    if (status !== 'open')
      return {
        code: 'set-aside',
        summary: `${id} has been given the status ${status}.`,
        next: `Reopen it: rouse retry ${id}`,
      };
    if (state === 'blocked') {
      return this.store.view.blockers(id).length > 0
        ? { code: 'blocked', summary: `${id} is in a cycle of dependencies.`, next: 'Remove one of them.' }
        : { code: 'deferred', summary: `${id} is deferred until ${bead.defer_until ?? 'later'}.` };
    }
    if (family === 'open' || (family === 'closed' && !progress.unfinished)) return this.#parent(id, progress);
    return this.#ready(standing, progress);
  }

  #claimed({ bead, asking, held, family }: Standing, { claim, hold, questionBead }: Progress): Why {
    const { id } = bead;
    if (hold !== 'waiting' || !claim || !isOurs(bead, claim)) {
      const holder = bead.assignee ?? 'someone';
      const summary = `${id} was claimed by ${holder} ${ago(claimedSince(bead))} ago. The fleet leaves other people's claims alone.`;
      return { code: 'claimed', summary, next: `Ask ${holder} to finish or release it.` };
    }
    if (!asking && (held || family === 'open'))
      return {
        code: 'blocked',
        summary: `${id} has its answer, but has since been given blockers or children.`,
        next: `See them: rouse show ${id}`,
      };
    if (!asking) return this.#queued(id, [this.agentMap?.agent(claim.label)?.role ?? claim.label]);
    const question = sentence(openQuestions(this.store.view.thread(id)).map(bodyOf).join(' '));
    const forwarded = questionBead
      ? ` It has been put to ${claim.terms.answeredBy ?? 'another role'} as ${questionBead}.`
      : '';
    return {
      code: 'waiting',
      summary: `${id} waits for an answer: ${question}${forwarded}`,
      next: `Answer it: rouse answer ${id} "..."`,
    };
  }

  #parent(id: string, { hold, unfinished }: Progress): Why {
    const open = this.store.view
      .list({ parent: id })
      .filter(({ state }) => state !== 'done')
      .map(({ bead }) => bead.id);
    const ending =
      hold === 'split'
        ? 'It closes with the last of them.'
        : unfinished
          ? 'Its agent then gets it back, since the run that split it did not end well.'
          : 'A bead with children is not work, and is left for you to close.';
    const children =
      open.length > 0
        ? `waits for its open children: ${oneLine(open.reverse().join(', '))}`
        : 'has children, all closed';
    return {
      code: 'children',
      summary: `${id} ${children}. ${ending}`,
      next: open[0] ? `See: rouse why ${open[0]}` : `Close it: rouse done ${id}`,
    };
  }

  #ready({ bead }: Standing, progress: Progress): Why {
    const { id, assignee, labels = [] } = bead;
    if (!this.agentMap)
      return {
        code: 'unrouted',
        summary: `${id} is ready, but there is no agent map.`,
        next: 'Write one: rouse init',
      };
    const roles = this.agentMap.route(bead).map(({ role }) => role);
    if (roles.length === 0 && assignee) {
      return {
        code: 'assigned',
        summary: `${id} is assigned to ${assignee}, who is not in the agent map.`,
        next: 'Unassign it for the fleet to take it.',
      };
    }
    if (roles.length === 0) {
      const missing =
        labels.length > 0
          ? `its labels (${labels.join(', ')})`
          : 'eng-mgr, which triages beads without labels';
      return {
        code: 'unrouted',
        summary: `${id} is ready, but the agent map has no entry for ${missing}.`,
        next: 'Add an entry to the map, or relabel the bead.',
      };
    }
    const maker = makerAtWork(this.store, id);
    if (maker)
      return {
        code: 'held',
        summary: `${id} starts when the agent that created it has done with ${maker}.`,
        next: `See where that stands: rouse why ${maker}`,
      };
    if (progress.hold === 'backoff' && (progress.dueAt ?? 0) > Date.now()) {
      const summary = `${id} is tried again in ${span((progress.dueAt ?? 0) - Date.now())}. Attempt ${progress.attempts} failed: ${sentence(headline(progress.reason ?? ''))}`;
      return { code: 'backoff', summary, next: `Try it now: rouse retry ${id}` };
    }
    return this.#queued(id, roles);
  }

  #queued(id: string, roles: string[]): Why {
    const pauses = this.agentMap && this.store.roles.pauses(this.agentMap);
    const working = roles.filter((role) => !pauses?.has(role));
    const [role = ''] = working.length > 0 ? working : roles;
    const pause = pauses?.get(role);
    if (pause) {
      const again = pause.until ? ` It tries again in ${span(pause.until - Date.now())}.` : '';
      return {
        code: 'paused',
        summary: `${id} is ready, but ${role} is paused. ${sentence(pause.reason)}${again}`,
        next: `Resume it: rouse resume ${shellWord(role)}`,
      };
    }
    const slots = this.store.workers
      .alive()
      .reduce((sum, worker) => sum + (working.includes(worker.role) ? worker.slots : 0), 0);
    if (slots === 0)
      return {
        code: 'no-worker',
        summary: `${id} is ready, but no ${role} worker is running.`,
        next: 'Start the fleet: rouse up',
      };
    const live = this.store.runs.liveByRole();
    if (working.reduce((sum, name) => sum + (live.get(name) ?? 0), 0) < slots)
      return { code: 'starting', summary: `${id} is ready, and ${role} is about to start it.` };
    const summary = `${id} is ready, but ${role} has no free slot: it has ${slots}, all busy.`;
    return { code: 'slots-full', summary, next: `Wait, raise the role's concurrency, or add a worker.` };
  }
}

export function whyOf(store: Store, agentMap: AgentMap | undefined, id: string): Why {
  return store.db.snapshot(() => new Explainer(store, agentMap).explain(id));
}
