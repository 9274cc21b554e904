import type { Failure } from '../../shared/domain/failure.ts';
import type { Skills } from '../../shared/domain/run.ts';

const SKILL_FIELDS = ['commitId', 'version'] as const;

/** Any session would fail alike, so the role pauses. */
export function skillsClash(manager: Skills, worker: Skills): Failure | undefined {
  const field = SKILL_FIELDS.find((name) => manager[name] && worker[name] && manager[name] !== worker[name]);
  if (!field) return undefined;
  const message = `The manager's skills have the ${field} ${manager[field]}, but the worker's have ${worker[field]}.`;
  return { class: 'observability_blocker', message, pause: {} };
}
