import { posix } from 'node:path';
import { z } from 'zod';
import { argv, type Check } from './runner-fields.ts';

const inRepository = z
  .string()
  .trim()
  .min(1)
  .refine((path) => !path.split('/').includes('..'), 'expected a path inside the repository');
const relative = inRepository.refine(
  (path) => !posix.isAbsolute(path),
  "expected a path from the repository's top",
);

/** The fields of an entry in the agent map that shape its workspaces. docs/workspaces.md explains each. */
export const workspaceFields = z.object({
  cwd: relative.optional().describe('The folder of the repository in which the agent, setup and verify run'),
  setup: argv.optional().describe('A program and its arguments, which prepare a workspace'),
  setupInputs: z
    .array(relative)
    .optional()
    .describe('Globs whose change reruns setup; the usual manifests and lockfiles unless given'),
  copy: z
    .array(inRepository)
    .optional()
    .describe('Ignored files that workspaces get; what .worktreeinclude lists unless given'),
  hooks: z.boolean().optional().describe(`The repository's pre-commit hook must pass on a bead's change`),
});
export type WorkspaceFields = z.infer<typeof workspaceFields>;

export function checkWorkspaceFields(entry: WorkspaceFields & { repo?: string }, check: Check): void {
  for (const field of ['cwd', 'setup', 'copy', 'hooks'] as const)
    check(entry.repo ?? !entry[field], field, 'it needs "repo"');
  check((entry.repo && entry.setup) ?? !entry.setupInputs, 'setupInputs', 'it needs "setup"');
}
