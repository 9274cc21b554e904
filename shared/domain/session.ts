// A run in HWLAB's words.
import { RouseError } from '../support/errors.ts';
import { clip } from '../support/text.ts';
import type { Run, Session, Skills } from './run.ts';

/** The role of a session that has no bead. */
export const SESSION_ROLE = 'hwlab';
export const DRY_RUN_NOTE = 'local-only dry run: no agent ran, and nothing was deployed';

export type SessionRun = Run & { session: Session };

/** The HWLAB manager or worker that takes a step of a session. */
export interface HwlabService {
  id: string;
  skills: Skills;
}

export interface SessionView {
  agentSessionId: string;
  projectId: string;
  status: string;
  health: 'ok' | 'degraded';
  skills: Skills;
}

export function isSession(run: Run | undefined): run is SessionRun {
  return run?.session !== undefined;
}

/** A session's id names a folder, so it can hold no dot or slash. */
export function requireId(prefix: 'agt' | 'prj', id: string): void {
  if (new RegExp(`^${prefix}_[\\w-]{1,80}$`).test(id)) return;
  throw new RouseError(
    'invalid',
    `'${clip(id, 100)}' is no id: expected ${prefix}_ and then up to 80 letters, digits, dashes and underscores.`,
  );
}

/** A field of the skills is known only if every step so far has stated it. */
export function sessionView({ id, state, outcome, session, skills: worker }: SessionRun): SessionView {
  const known = (field: keyof Skills): string | null =>
    !worker || worker[field] === session.skills[field] ? session.skills[field] : null;
  const skills = { commitId: known('commitId'), version: known('version') };
  return {
    agentSessionId: id,
    projectId: session.projectId,
    status: state !== 'finished' ? state : outcome === 'done' ? 'completed' : (outcome ?? state),
    health: skills.commitId && skills.version ? 'ok' : 'degraded',
    skills,
  };
}
