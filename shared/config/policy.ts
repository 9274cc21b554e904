// A run follows the ledger service's map. A worker's own map says only where things are on its host.
import { resolve } from 'node:path';
import type { Claim } from '../domain/run.ts';
import { isUrl } from '../support/text.ts';
import type { AgentMap } from './agent-map.ts';
import type { Agent, Policy } from './map-entry.ts';

/** Only what starts with `./` or `../` can be told to be a path. `verify` runs from the workspace instead. */
export function resolveArgs(mapDir: string, argv: string[]): string[] {
  return argv.map((arg, index) =>
    /^\.\.?\//.test(arg) || (index === 0 && arg.includes('/')) ? resolve(mapDir, arg) : arg,
  );
}

export function resolvePaths(policy: Policy, mapDir: string): Agent {
  const { soul, repo, command, role, deliver, merge, base } = policy;
  return {
    ...policy,
    mapDir,
    // Work for pull requests is checked in a queue too, which is named after their target and moves no branch.
    merge: deliver === 'pr' ? (base ?? 'the base') : merge,
    written: { soul, repo, command },
    soul: resolve(mapDir, soul ?? `${role}/SOUL.md`),
    repo: repo && !isUrl(repo) ? resolve(mapDir, repo) : repo,
    command: command && resolveArgs(mapDir, command),
  };
}

export function policyOf({ mapDir: _mapDir, written, ...agent }: Agent): Policy {
  return { ...agent, ...written };
}

/** The fields of an entry that describe a repository, and not an agent. */
const REPOSITORY_FIELDS = [
  'repo',
  'merge',
  'base',
  'verify',
  'batch',
  'verifyRetries',
  'review',
  'protect',
  'deliver',
  'forge',
  'cwd',
  'setup',
  'setupInputs',
  'copy',
  'hooks',
] as const;

/** A reviewer reads another bead's work, and has none of its own to check or land. */
const REVIEWING = {
  merge: undefined,
  verify: undefined,
  review: undefined,
  deliver: 'branch',
  hooks: false,
} as const;

/** The entry that a claim was made under, with the repository that its bead is worked on in. */
export function agentOfClaim(
  agentMap: AgentMap,
  { label, repoFrom, reviews }: Pick<Claim, 'label' | 'repoFrom' | 'reviews'>,
): Agent | undefined {
  const agent = agentMap.agent(label);
  if (!agent || repoFrom === undefined) return agent;
  const source = agentMap.agent(repoFrom);
  if (!source) return undefined;
  const borrowed = Object.fromEntries(REPOSITORY_FIELDS.map((field) => [field, source[field]]));
  return {
    ...agent,
    ...borrowed,
    ...(reviews !== undefined && REVIEWING),
    repoFrom,
    written: { ...agent.written, repo: source.written.repo },
  };
}

/** The agent for a granted policy on this host, which may know the repository by another path or by a URL. */
export function localAgent(policy: Policy, ownMap: AgentMap): Agent {
  const own = policy.repoFrom
    ? ownMap.agent(policy.repoFrom)
    : (ownMap.agent(policy.label) ?? ownMap.firstAgent(policy.role));
  const repo = policy.repo && (own?.written.repo ?? policy.repo);
  return resolvePaths({ ...policy, repo }, ownMap.dir);
}
