import { z } from 'zod';
import { name } from '../domain/schemas/common.ts';

/** `service` is the watcher or a worker. `person` is a command or the API. */
export type CallerKind = 'agent' | 'person' | 'service';

export const ANYONE: readonly CallerKind[] = ['agent', 'person', 'service'];
export const NO_AGENT: readonly CallerKind[] = ['person', 'service'];
export const PEOPLE: readonly CallerKind[] = ['person'];
export const SERVICES: readonly CallerKind[] = ['service'];

/**
 * The most that a call can do. `writes` is free and can be undone, `spends` can start agents, `discards` stops or
 * undoes their work, and `approves` lets their code land.
 */
export type Effect = 'reads' | 'writes' | 'spends' | 'discards' | 'approves';

export interface ToolEntry {
  effect: Effect;
  /** For a model that has read nothing else about Rouse. */
  description: string;
}

export function tool(effect: Effect, description: string): ToolEntry {
  return { effect, description };
}

/** One thing that can be asked of the ledger service. */
export interface Operation {
  callers: readonly CallerKind[];
  /**
   * Doing it twice has the effect of doing it once. For any other operation the ledger service keeps the
   * answer under the request's id, and gives that to a caller who sends the request again.
   */
  safeToRepeat: boolean;
  input: z.ZodType;
  output: z.ZodType;
  /** With this, `rouse mcp` offers it to those who may call it. */
  tool?: ToolEntry;
}

export const nothing = z.strictObject({});
export const byId = z.strictObject({ id: name });
/** See shared/reports/versions.ts. */
export const expected = name
  .optional()
  .describe('The `version` that was shown. If it has changed, nothing is done');
export const asSeen = byId.extend({ expected });
export const byRun = z.strictObject({ runId: name });
export const byJob = z.strictObject({ jobId: name });
