import { z } from 'zod';
import { name } from '../domain/schemas/common.ts';

/** `service` is the watcher or a worker. `person` is a command or the API. */
export type CallerKind = 'agent' | 'person' | 'service';

export const ANYONE: readonly CallerKind[] = ['agent', 'person', 'service'];
export const NO_AGENT: readonly CallerKind[] = ['person', 'service'];
export const PEOPLE: readonly CallerKind[] = ['person'];
export const SERVICES: readonly CallerKind[] = ['service'];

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
}

export const nothing = z.strictObject({});
export const byId = z.strictObject({ id: name });
export const byRun = z.strictObject({ runId: name });
