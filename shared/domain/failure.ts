export type { Failure } from './schemas/runs.ts';

export const FAILURE_CLASSES = [
  'contract_blocker',
  'environment_blocker',
  'agent_blocker',
  'observability_blocker',
  'safety_blocker',
] as const;
export type FailureClass = (typeof FAILURE_CLASSES)[number];
