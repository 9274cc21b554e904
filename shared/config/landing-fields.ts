// The fields of an entry in the agent map that say how its work is checked and lands.
import { z } from 'zod';
import { PERSON } from '../domain/review.ts';
import type { Check } from './runner-fields.ts';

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
  review: z
    .string()
    .trim()
    .min(1)
    .transform((name) => (name.toLowerCase() === PERSON ? PERSON : name))
    .optional()
    .describe('"person", or the role that must approve each change'),
  protect: z
    .array(z.string().trim().min(1))
    .max(1000)
    .optional()
    .describe(`Globs whose change needs a person's approval. They replace the default`),
  deliver: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(['branch', 'pr']))
    .default('branch')
    .describe('"pr" opens a pull request for each bead, against `base`'),
});

export function checkLandingFields(
  {
    repo,
    merge,
    base,
    review,
    protect,
    deliver,
  }: z.infer<typeof landingFields> & { repo?: string; merge?: string },
  check: Check,
): void {
  check(repo ?? !merge, 'merge', 'it needs "repo"');
  check(repo ?? !base, 'base', 'it needs "repo"');
  check(repo ?? deliver === 'branch', 'deliver', 'it needs "repo"');
  const lands = merge !== undefined || deliver === 'pr';
  check(lands || !review, 'review', 'it needs "merge", or "deliver": "pr"');
  check(lands || !protect, 'protect', 'it needs "merge", or "deliver": "pr"');
}
