import { z } from 'zod';
import { count, name, time } from './common.ts';

/** A workspace with work that could not be saved, which its worker has left for a person. */
export const keptWorkspace = z.object({
  runId: name,
  beadId: z.string().optional(),
  host: z.string(),
  path: z.string(),
  bytes: count,
  keptAt: time,
});
export type KeptWorkspace = z.infer<typeof keptWorkspace>;
