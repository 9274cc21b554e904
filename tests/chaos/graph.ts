// The beads of a run, and the agent map that works on them.
import type { SeedBead } from '../support/bd-seed.ts';
import { dealer, type Dice } from './dice.ts';
import type { Stage } from './stage.ts';

export const MERGE = 'rouse/integration';
export const ROLES = ['dev', 'qa', 'reviewer'];

/** How many of each kind there are among 20 beads. Every bead also writes its run's id into a file of its own. */
const KINDS = {
  plain: 7,
  /** Plain, and nothing depends on it, so the person may take it out again. */
  spare: 4,
  /** It fails the check until its agent is told so. */
  bad: 1,
  /** It fails the first check that it is in. */
  flaky: 1,
  /** All of these rewrite one line. */
  conflicting: 2,
  /** A person has to approve it. */
  careful: 2,
  /** The reviewing role has to. */
  reviewed: 3,
};

/** A `hopeless` bead always fails the check. Two `clashing` neighbours pass alone, and fail together. */
export type Kind = keyof typeof KINDS | 'hopeless' | 'clashing';
export type Seed = SeedBead & { id: string; title: Kind };

export const needsApproval = (kind?: Kind) => kind === 'careful' || kind === 'reviewed';
export const fileOf = (id: string) => `work/${Number(id.split('-')[1]) % 16}/${id}`;

export const PERSONAL = {
  id: 'beads-personal',
  labels: ['dev'],
  status: 'in_progress',
  assignee: 'dev-agent',
};

export function graphOf(count: number, roll: Dice): Seed[] {
  const cards = Object.entries(KINDS).flatMap(([kind, share]) => Array<Kind>(share).fill(kind as Kind));
  const deal = dealer(cards, roll);
  const kinds = Array.from({ length: count }, (_, n): Kind => {
    if (n % 100 === 5) return 'hopeless';
    return n % 50 === 2 || n % 50 === 3 ? 'clashing' : deal();
  });
  return kinds.map((kind, n) => ({
    id: `beads-${n}`,
    title: kind,
    labels: needsApproval(kind) || kind === 'hopeless' ? [kind] : [['dev'], ['qa'], ['dev', 'qa']][roll(3)],
    dependsOn: [...new Set(Array.from({ length: roll(3) }, () => n - 10 - roll(Math.min(count, 100))))]
      .filter((m) => m >= 0 && kinds[m] !== 'spare' && kinds[m] !== 'hopeless')
      .map((m) => `beads-${m}`),
  }));
}

export function mapFor(stage: Stage, repository: { repo: string; base: string }) {
  const program = (name: string) => ['bash', stage.path(`${name}.sh`)];
  const entry = (role: string, more: object = {}) => ({
    ...repository,
    agentId: role,
    runner: 'command',
    command: program('agent'),
    closeOnSuccess: true,
    merge: MERGE,
    setup: program('setup'),
    setupInputs: ['deps.lock'],
    verify: program('check'),
    vars: stage.vars,
    sandbox: { write: [stage.dir] },
    concurrency: 2,
    maxAttempts: 1000,
    limits: { runs: 1000 },
    backoffSeconds: 0,
    ...more,
  });
  return {
    dev: entry('dev'),
    qa: entry('qa'),
    careful: entry('dev', { review: 'person' }),
    reviewed: entry('qa', { review: 'reviewer' }),
    hopeless: entry('qa', { maxAttempts: 2 }),
    reviewer: entry('reviewer', { command: program('reviewer'), closeOnSuccess: false }),
  };
}
