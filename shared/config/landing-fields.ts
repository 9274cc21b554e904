// The fields of an entry in the agent map that say how its work is checked and lands.
import { z } from 'zod';

export const landingFields = z.object({
  base: z
    .string()
    .trim()
    .min(1)
    .optional()
    .describe('The branch that work starts from, such as main or origin/main'),
  checks: z.int().min(1).max(256).default(2).describe('Check slots in each replica'),
  batch: z
    .int()
    .min(1)
    .max(1000)
    .default(32)
    .describe('The most beads in one check. With 1, it has ROUSE_BEAD_ID'),
  verifyRetries: z
    .int()
    .min(0)
    .max(10)
    .default(1)
    .describe('How often a failed check is run again before anyone is blamed'),
});
