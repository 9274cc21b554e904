import { sha256 } from '../support/ids.ts';
import { grantsOf } from './grants.ts';
import type { Agent } from './map-entry.ts';

/** An entry whose work goes through a merge queue. */
export type LandingAgent = Agent & { repo: string; merge: string };

/** What an entry of the agent map means to its merge queue. */
export interface CheckTerms {
  label: string;
  /** See `Claim`. */
  repoFrom?: string;
  role: string;
  /** Equal for entries whose changes one check can cover. */
  settings: string;
  batch: number;
  retries: number;
  /** Who must approve each change. */
  review?: string;
  /** Its checked work becomes a pull request, and the queue moves no branch. */
  delivers?: boolean;
}

export function lands(agent: Agent | undefined): agent is LandingAgent {
  return agent?.repo !== undefined && agent.merge !== undefined;
}

export function landsOn(
  agent: Agent | undefined,
  queue: { repo: string; branch: string },
): agent is LandingAgent {
  return agent?.repo === queue.repo && agent.merge === queue.branch;
}

export function checkTermsOf(agent: Agent): CheckTerms {
  const { label, repoFrom, role, batch, verifyRetries: retries, review, deliver } = agent;
  const { verify, setup, setupInputs, copy, cwd, env, vars, protect } = agent;
  const shaping = [verify, setup, setupInputs, copy, cwd, env, vars, protect, batch, grantsOf(agent)];
  const settings = sha256(JSON.stringify(shaping)).slice(0, 12);
  return { label, repoFrom, role, batch, retries, settings, review, delivers: deliver === 'pr' };
}
