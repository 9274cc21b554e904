import { z } from 'zod';
import { listOf, name } from '../../domain/schemas/common.ts';
import { keptWorkspace } from '../../domain/schemas/workspaces.ts';
import { SERVICES, type Operation } from '../operation.ts';

export const WORKSPACE_OPERATIONS = {
  /** Lists all the workspaces that are kept in one folder on a worker's host, and answers with the runs whose may go. */
  reportKeptWorkspaces: {
    callers: SERVICES,
    safeToRepeat: true,
    input: z.strictObject({ site: name, kept: listOf(keptWorkspace, 100_000) }),
    output: z.array(z.string()),
  },
} satisfies Record<string, Operation>;
