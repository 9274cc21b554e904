import type { RunnerFields } from '../../../shared/config/runner-fields.ts';
import type { Failure } from '../../../shared/domain/failure.ts';
import type { Usage } from '../../../shared/domain/run.ts';

/** What runners read of an agent's entry in the map. */
export interface RunnerAgent extends RunnerFields {
  agentId: string;
  repo?: string;
  soul: string;
  /** The folder of the map that it came from. */
  mapDir: string;
}

/** What a runner is told of one run. All paths are absolute. */
export interface RunSpec<Agent = RunnerAgent> {
  agent: Agent;
  runId: string;
  beadId: string;
  /** The agent's working directory. */
  workspace: string;
  /** A private folder beside the workspace. It is removed with it and is not evidence. */
  scratch: string;
  /** Holds the run's own `bd` and `rouse`, which work from any environment. */
  binDir: string;
  /** The prompt, which is also the program's stdin. */
  promptFile: string;
  timeoutSeconds: number;
  /** The environment that the program will get, before the runner adds to it. */
  env: Record<string, string>;
}

export interface Launch {
  command: string[];
  env?: Record<string, string>;
}

/** How the program ended. Each stream holds its last mebibyte, with secrets masked. */
export interface Exit {
  status: number;
  stdout: string;
  stderr: string;
}

export interface Reading {
  /** The agent's final words. */
  text: string;
  usage?: Usage;
  failure?: Failure;
}

/** Adapts one agent program to the process runner. */
export interface Runner {
  /** Pure, so that a dry run can print it. */
  launch(spec: RunSpec): Launch;
  /** Writes into `spec.scratch` what the launch needs. An error thrown here pauses the role. */
  prepare?(spec: RunSpec): Promise<void>;
  read(exit: Exit, spec: RunSpec): Reading;
  /** True when the program loads the role's SOUL.md itself, so that the prompt leaves it out. */
  loadsSoul?(spec: RunSpec): boolean;
  /** Text for the end of the prompt. */
  postscript?(spec: RunSpec): string | undefined;
}
