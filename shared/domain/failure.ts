export const FAILURE_CLASSES = [
  'contract_blocker',
  'environment_blocker',
  'agent_blocker',
  'observability_blocker',
  'safety_blocker',
] as const;
export type FailureClass = (typeof FAILURE_CLASSES)[number];

export interface Failure {
  class: FailureClass;
  message: string;
  /**
   * Set when the cause would fail any bead alike (a missing program, a refused login, a rate
   * limit), so that the role pauses instead. `until` is the reset time, if known, in epoch ms.
   */
  pause?: { until?: number };
}
