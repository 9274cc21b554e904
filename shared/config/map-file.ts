import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { RouseError } from '../support/errors.ts';
import { isUrl } from '../support/text.ts';
import { AgentMap } from './agent-map.ts';
import { readJsonFile } from './json-file.ts';
import { entrySchema, type Agent } from './map-entry.ts';

const MAX_MAP_BYTES = 2 ** 20;

const mapSchema = z.record(z.string().trim().min(1), entrySchema, {
  error: (issue) =>
    issue.code === 'invalid_type' ? 'expected an object that maps labels to agents' : undefined,
});

/** Only what starts with `./` or `../` can be told to be a path. `verify` runs from the workspace instead. */
function resolveArgs(mapDir: string, argv: string[]): string[] {
  return argv.map((arg, index) =>
    /^\.\.?\//.test(arg) || (index === 0 && arg.includes('/')) ? resolve(mapDir, arg) : arg,
  );
}

function agentsOf(entries: z.infer<typeof mapSchema>, mapDir: string): Agent[] {
  const roles = new Map<string, string>();
  return Object.entries(entries).map(([label, entry]) => {
    const role = entry.role ?? roles.get(entry.agentId) ?? label;
    if (!roles.has(entry.agentId)) roles.set(entry.agentId, role);
    return {
      ...entry,
      label,
      role,
      mapDir,
      soul: resolve(mapDir, entry.soul ?? `${role}/SOUL.md`),
      repo: entry.repo && !isUrl(entry.repo) ? resolve(mapDir, entry.repo) : entry.repo,
      command: entry.command && resolveArgs(mapDir, entry.command),
    };
  });
}

function faultsOf(agentMap: AgentMap): string[] {
  if (agentMap.agents.length === 0) return ['it has no agents'];
  return agentMap.agents.flatMap((agent) => {
    const { label, role, answeredBy } = agent;
    const faults: string[] = [];
    if (agentMap.agent(label) !== agent)
      faults.push(`${label}: another key differs from it only in letter case`);
    if (answeredBy && !agentMap.roles.has(answeredBy))
      faults.push(`${label}.answeredBy: there is no role '${answeredBy}'`);
    if ((agent.runner === 'hwlab') !== (agentMap.firstAgent(role)?.runner === 'hwlab')) {
      faults.push(`${label}.runner: the role '${role}' cannot mix hwlab with other runners`);
    }
    return faults;
  });
}

export function loadAgentMap(file: string): AgentMap {
  const invalid = (faults: string[]): RouseError =>
    new RouseError('invalid', `The agent map ${file} is not valid: ${faults.join('; ')}`);
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile())
    throw new RouseError('invalid', `There is no agent map at ${file}. Run 'rouse init', or give --map.`);
  if (stats.size > MAX_MAP_BYTES) throw invalid(['it is larger than 1 MiB']);
  const parsed = mapSchema.safeParse(readJsonFile(file), {
    error: (issue) => (issue.input === undefined ? 'it is required' : undefined),
  });
  if (!parsed.success)
    throw invalid(
      parsed.error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': ')),
    );
  const agentMap = new AgentMap(agentsOf(parsed.data, dirname(resolve(file))));
  const faults = faultsOf(agentMap);
  if (faults.length > 0) throw invalid(faults);
  return agentMap;
}
