import type { Agent, Allowance } from '../config/map-entry.ts';
import { iso } from '../support/time.ts';
import type { Failure } from './failure.ts';
import type { RunnerName } from './runner-kinds.ts';

export const OUTCOMES = [
  'cancelled',
  'done',
  'handed-off',
  'waiting',
  'paused',
  'interrupted',
  'failed',
] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** Which skills a service was given. Neither field is ever inferred. */
export interface Skills {
  commitId: string | null;
  version: string | null;
}

export interface TraceEvent {
  at: string;
  type: 'create' | 'start' | 'trace' | 'finish' | 'cleanup';
  message: string;
}

/** A file of evidence. What the agent left in its workspace is named `files/PATH`. */
export interface Artifact {
  name: string;
  sha256: string;
  sizeBytes: number;
  executable?: boolean;
}

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  /** All tokens, cached ones included. */
  tokens: number;
  /** Left out when the program gives no price. Unknown is never shown as zero. */
  dollars?: number;
}

/** How a run ended, as its worker saw it. */
export interface Ending {
  /** The work is safe, and `verify` and `merge` passed or there are none. */
  passed: boolean;
  /** For runners that have no agent to ask for the close. */
  closeReason?: string;
  /** The agent's final words. */
  text?: string;
  failure?: Failure;
  usage?: Usage;
  /** Rouse stopped the run for reasons of its own. */
  interrupted?: boolean;
  /** Its worker fell silent. */
  lost?: boolean;
}

/** The part of the map that a run is judged by, fixed when it starts. */
export type Policy = Pick<Agent, 'maxAttempts' | 'backoffSeconds' | 'limits' | 'answeredBy'> & {
  perBead: Allowance;
};

/** What ties a run to its bead. */
export interface Claim {
  /** The bead carries this in its metadata for as long as the claim is the fleet's. */
  stamp: string;
  label: string;
  actor: string;
  terms: Policy;
  /** The person's bead from which this one descends, and by how many agents' hands. */
  root: string;
  depth: number;
  /** The bead as the run found it. */
  before: { assignee?: string; labels: string[]; comments: number; split?: boolean };
}

/** What an outcome does to the bead. */
export interface Step {
  action: 'close' | 'release' | 'park' | 'keep' | 'none';
  /** A release gives the bead back to whom it was assigned before. */
  assignee?: string;
  comment?: string;
}

/** What an HWLAB agent session has beyond any other run. */
export interface Session {
  projectId: string;
  goal: string;
  prompt: string;
  /** The manager's. The run's own `skills` are the worker's. */
  skills: Skills;
}

/** One attempt, in any role. An HWLAB session is a run too, and may have no bead. */
export interface Run {
  id: string;
  beadId?: string;
  role: string;
  runner: RunnerName;
  attempt: number;
  state: 'created' | 'running' | 'finished' | 'cleaned';
  /** The service that runs it. */
  worker?: string;
  skills?: Skills;
  claim?: Claim;
  session?: Session;
  createdAt: string;
  startedAt?: string;
  finishedAt?: string;
  /** From the bead's becoming ready to the start of the run. */
  waitMs: number;
  trace: TraceEvent[];
  artifacts: Artifact[];
  /** How many reports its worker has made; the first comes before the agent starts. */
  reports: number;

  /** The agent's request to close the bead, which takes effect when the run ends. */
  closeReason?: string;
  /** The agent has asked to close and its work is on its branch. Only the checks remain. */
  checkpoint?: boolean;
  cancelledBy?: string;
  /** The limit that refused one of the agent's new beads. */
  capped?: string;
  /** Kept from the worker's last report until the run is sealed. */
  ending?: Ending;

  outcome?: Outcome;
  failure?: Failure;
  usage?: Usage;
  text?: string;
  step?: Step;
  /** Its records in the chain of evidence. A second holds what was saved after a crash. */
  evidence: { seq: number; sha256: string }[];
}

export type BeadRun = Run & { beadId: string; claim: Claim };

export function hasBead(run: Run): run is BeadRun {
  return run.claim !== undefined;
}

export function isLive(run: Run | undefined): run is Run & { state: 'created' | 'running' } {
  return run?.state === 'created' || run?.state === 'running';
}

export function traceEvent(type: TraceEvent['type'], message: string): TraceEvent {
  return { at: iso(), type, message };
}

export const WORKSPACE_FILES = 'files/';
export const IGNORED_FILES = 'ignored/';
/** The folders of evidence that hold the only copy of what an agent left. */
export const WORK_FOLDERS = [WORKSPACE_FILES, IGNORED_FILES];
export const OUTPUT_FILE = 'output.log';
