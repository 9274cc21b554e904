// The parts of the agent map that are stored with a run.
import { z } from 'zod';

const positive = z.int().min(1);

export const allowance = z.strictObject({
  runs: positive.optional(),
  tokens: positive.optional(),
  dollars: z.number().positive().optional(),
});
export type Allowance = z.infer<typeof allowance>;

/** When the fleet tries a bead again, and when it gives up. */
export const retryFields = z.object({
  maxAttempts: positive.default(3).describe('Failures before the bead is parked'),
  backoffSeconds: z.number().min(0).default(5).describe('The wait after a first failure. It doubles'),
  answeredBy: z.string().trim().min(1).optional().describe(`The role that answers this agent's questions`),
  limits: z
    .strictObject({
      runs: positive.default(15),
      handoffs: positive.default(5),
      questions: positive.default(5),
      reviews: positive.default(3),
      created: z.int().min(0).default(50),
      depth: z.int().min(0).default(3),
    })
    .prefault({})
    .describe(
      'How often a bead may run, be handed on, ask or be sent back by a reviewing role, and how many beads its agents may create',
    ),
});

/** What a run is judged by, fixed when it starts. */
export const terms = retryFields.extend({ perBead: allowance });
