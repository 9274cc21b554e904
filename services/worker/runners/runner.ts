import type { RunnerFields } from '../../../shared/config/runner-fields.ts';
import type { SandboxFields } from '../../../shared/config/sandbox-fields.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import type { SavedConversation } from '../../../shared/domain/schemas/conversation.ts';
import type { TranscriptEvent } from '../../../shared/domain/schemas/transcript.ts';
import type { Exit } from '../process/program.ts';
import type { Meter } from './meter.ts';

/** What runners read of an agent's entry in the map. */
export interface RunnerAgent extends RunnerFields, SandboxFields {
  agentId: string;
  repo?: string;
  cwd?: string;
  soul: string;
  /** The folder of the map that it came from. */
  mapDir: string;
}

/** What a runner is told of one run. All paths are absolute. */
export interface RunSpec<Agent = RunnerAgent> {
  agent: Agent;
  runId: string;
  beadId: string;
  /** The top of the agent's files. It works there, or in the folder that the entry's `cwd` names. */
  workspace: string;
  /** A private folder beside the workspace. It is removed with it and is not evidence. */
  scratch: string;
  /** Holds the run's own `bd` and `rouse`, which work from any environment. */
  binDir: string;
  promptFile: string;
  timeoutSeconds: number;
  /** The environment that the program will get, before the runner adds to it. */
  env: Record<string, string>;
  /** A folder that the bead's runs on this host share, for a program that can keep its conversation anywhere. */
  conversationDir?: string;
  /** The conversation to go on with. */
  resume?: SavedConversation;
}

export interface Launch {
  command: string[];
  env?: Record<string, string>;
}

/** A person's words for a running agent. */
export interface Note {
  text: string;
  /** Call it once the words are part of the agent's conversation, and not when they are merely queued. */
  delivered(): void;
}

/** A runner's link to its running program, and to the rest of the run. */
export interface Channel {
  prompt: string;
  /** Writes one line of JSON to the program's stdin. */
  send(message: unknown): void;
  /** The conversation is over. Closes stdin, and stops the program if it does not then exit. */
  close(): void;
  emit(event: TranscriptEvent): void;
  meter: Meter;
  /** Says how a later run can go on with this conversation. */
  save(conversation: Omit<SavedConversation, 'cwd'>): void;
  /** Runs another of the program's commands, and gives its unmasked stdout if it succeeds. */
  query(command: string[]): Promise<string | undefined>;
}

export interface Reading {
  /** The agent's final words. */
  text: string;
  /** What `rouse dispatch` prints, if not `text`. */
  reply?: string;
  failure?: Failure;
  /** The program could not load `spec.resume` and has done nothing, so it should be started afresh. */
  cannotResume?: true;
}

/** One live exchange with a program. What it reads and emits is not yet masked. */
export interface Conversation {
  /**
   * Takes a line of stdout. It returns `fragment` for a piece of a streamed text, which is kept out of the raw
   * output because a secret that is split over several lines cannot be masked.
   * A program without `read` speaks no protocol: its stdin is the prompt, and its output is its transcript.
   */
  read?(line: string): 'fragment' | undefined;
  /** Left out if the program cannot be told anything while it runs. */
  tell?(note: Note): void;
  /** Called once, when the program has exited. */
  end(exit: Exit): Reading | Promise<Reading>;
}

/** Adapts one agent program. */
export interface Runner {
  /** Pure, so that a dry run can print it. */
  launch(spec: RunSpec): Launch;
  /** Writes into `spec.scratch` what the launch needs. An error thrown here pauses the role. */
  prepare?(spec: RunSpec): Promise<void>;
  /** Whether a run can go on with this conversation. By default it can try. */
  canResume?(spec: RunSpec, conversation: SavedConversation): boolean;
  /** Called just before the program starts. What it sends is the start of the program's input. */
  open(channel: Channel, spec: RunSpec): Conversation;
  /** True when the program loads the role's SOUL.md itself, so that the prompt leaves it out. */
  loadsSoul?(spec: RunSpec): boolean;
  /** Text for the end of the prompt. */
  postscript?(spec: RunSpec): string | undefined;
}
