// Everything that can be asked of the ledger service. Commands, the API, agents and workers all go through these.
import type { z } from 'zod';
import { BEAD_OPERATIONS } from './operations/beads.ts';
import { CONVERSATION_OPERATIONS } from './operations/conversation.ts';
import { LANDING_OPERATIONS } from './operations/landing.ts';
import { PULL_REQUEST_OPERATIONS } from './operations/pull-requests.ts';
import { REPORT_OPERATIONS } from './operations/report.ts';
import { REVIEW_OPERATIONS } from './operations/review.ts';
import { RUN_OPERATIONS } from './operations/runs.ts';
import { SESSION_OPERATIONS } from './operations/sessions.ts';
import { STEERING_OPERATIONS } from './operations/steering.ts';
import { WORK_OPERATIONS } from './operations/work.ts';
import { WORKSPACE_OPERATIONS } from './operations/workspaces.ts';

export const CATALOG = {
  ...BEAD_OPERATIONS,
  ...RUN_OPERATIONS,
  ...REPORT_OPERATIONS,
  ...CONVERSATION_OPERATIONS,
  ...STEERING_OPERATIONS,
  ...WORK_OPERATIONS,
  ...LANDING_OPERATIONS,
  ...REVIEW_OPERATIONS,
  ...PULL_REQUEST_OPERATIONS,
  ...WORKSPACE_OPERATIONS,
  ...SESSION_OPERATIONS,
};

export type OperationName = keyof typeof CATALOG;
export type Input<Op extends OperationName> = z.infer<(typeof CATALOG)[Op]['input']>;
export type Output<Op extends OperationName> = z.infer<(typeof CATALOG)[Op]['output']>;
