import { iso } from '../support/time.ts';
import type { Artifact, Claim, Run, TraceEvent } from './schemas/runs.ts';

export type {
  Artifact,
  Claim,
  Ending,
  Run,
  Session,
  Skills,
  Step,
  TraceEvent,
  Usage,
} from './schemas/runs.ts';

export const OUTCOMES = [
  'cancelled',
  'submitted',
  'done',
  'handed-off',
  'waiting',
  'paused',
  'interrupted',
  'returned',
  'reverted',
  'failed',
] as const;
export type Outcome = (typeof OUTCOMES)[number];

export type BeadRun = Run & { beadId: string; claim: Claim };

export function hasBead(run: Run): run is BeadRun {
  return run.claim !== undefined;
}

export function isLive(run: Run | undefined): run is Run & { state: 'created' | 'running' } {
  return run?.state === 'created' || run?.state === 'running';
}

/** The prompt joins the evidence just before the agent starts, so a run without it ended in `setup` or earlier. */
export function reachedAgent({ artifacts }: Partial<Pick<Run, 'artifacts'>>): boolean {
  return artifacts?.some(({ name }) => name === 'prompt.md') ?? false;
}

export function traceEvent(type: TraceEvent['type'], message: string): TraceEvent {
  return { at: iso(), type, message };
}

/** The output of a run's last check, among its evidence. */
export const CHECK_LOG = 'verify.log';

export const WORKSPACE_FILES = 'files/';
export const IGNORED_FILES = 'ignored/';

/** Whether a file of evidence is the only copy of something that an agent left. */
export function isWorkFile({ name }: Pick<Artifact, 'name'>): boolean {
  return name.startsWith(WORKSPACE_FILES) || name.startsWith(IGNORED_FILES);
}
