import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import JSON5 from 'json5';
import { z } from 'zod';
import { PLUGIN_ID, writePlugin } from './openclaw-plugin.ts';
import type { RunSpec } from './runner.ts';

/** Tools that act outside the run, or that would start work which ends with the turn. */
const DENIED_TOOLS = [
  'process',
  'group:sessions',
  'group:automation',
  'group:messaging',
  'group:nodes',
  'group:ui',
];

const entrySchema = z.object({ workspace: z.string().optional(), default: z.boolean().optional() });
const agentsSchema = z.object({
  defaults: z.object({ workspace: z.string().optional() }).optional(),
  entries: z.record(z.string(), entrySchema).optional(),
  /** The older form of `entries`. A config cannot have both. */
  list: z.array(entrySchema.extend({ id: z.string() })).optional(),
});
type Agents = z.infer<typeof agentsSchema>;
const configSchema = z.object({
  agents: agentsSchema.catch({}),
  plugins: z
    .object({ allow: z.array(z.string()) })
    .optional()
    .catch(undefined),
});

const idOf = (spec: RunSpec): string => spec.agent.agentId.toLowerCase();

function absolute(path: string, { env, agent }: RunSpec): string {
  const home = env.OPENCLAW_HOME ?? env.HOME ?? homedir();
  return resolve(
    agent.mapDir,
    path.replace(/^~(?=\/|$)/, () => home),
  );
}

export function userStateDir(spec: RunSpec): string {
  const { OPENCLAW_STATE_DIR: chosen, OPENCLAW_PROFILE: profile = 'default' } = spec.env;
  return absolute(chosen ?? (profile === 'default' ? '~/.openclaw' : `~/.openclaw-${profile}`), spec);
}

/** The user's own config, found as OpenClaw finds it. Rouse only ever reads it. */
function userConfigFile(spec: RunSpec): string {
  return absolute(spec.env.OPENCLAW_CONFIG_PATH ?? join(userStateDir(spec), 'openclaw.json'), spec);
}

/** The user's config, and the files that it includes at any depth. */
export function userConfigFiles(spec: RunSpec): string[] {
  const files = new Set([userConfigFile(spec)]);
  for (const file of files) {
    try {
      JSON5.parse(readFileSync(file, 'utf8'), (key, value: unknown) => {
        for (const path of key === '$include' ? [value].flat() : [])
          files.add(resolve(dirname(file), String(path)));
        return value;
      });
    } catch {
      // OpenClaw reports it.
    }
  }
  return [...files];
}

/** A fault in the file is left for OpenClaw to report, which knows its whole format. */
function userConfig(spec: RunSpec): z.infer<typeof configSchema> {
  try {
    return configSchema.parse(JSON5.parse(readFileSync(userConfigFile(spec), 'utf8')));
  } catch {
    return { agents: {} };
  }
}

function entriesOf({ entries, list }: Agents): Map<string, z.infer<typeof entrySchema>> {
  const pairs = list?.map((entry) => [entry.id, entry] as const) ?? Object.entries(entries ?? {});
  return new Map(pairs.map(([id, entry]) => [id.toLowerCase(), entry]));
}

/** What the list of agents needs in order to hold this agent, in the form that the user's config has. */
function enrolment(agents: Agents, id: string): object {
  const known = entriesOf(agents);
  if (known.has(id)) return {};
  // Several agents need either one marked as the default or explicit ownership, and never both.
  const ownership = [...known.values()].some((entry) => entry.default) ? undefined : 'explicit';
  return { ownership, ...(agents.list ? { list: [{ id }] } : { entries: { [id]: {} } }) };
}

export const runConfigFile = (spec: RunSpec): string => join(spec.scratch, 'openclaw.json');
export const runStateDir = (spec: RunSpec): string => join(spec.scratch, 'openclaw-state');

/** OpenClaw follows an `$include` only into these folders, both before and after it resolves links. */
export function includeRoots(spec: RunSpec): string {
  const file = userConfigFile(spec);
  const roots = [
    dirname(file),
    existsSync(file) && dirname(realpathSync(file)),
    spec.env.OPENCLAW_INCLUDE_ROOTS,
  ];
  return [...new Set(roots.filter(Boolean))].join(delimiter);
}

/**
 * The run's config includes the user's instead of copying it, so that no key in it is written anywhere.
 * Includes merge in order, joining arrays, and the keys beside `$include` come last.
 */
export async function writeRunConfig(spec: RunSpec): Promise<void> {
  const userFile = userConfigFile(spec);
  const exists = existsSync(userFile);
  if (!exists && spec.env.OPENCLAW_CONFIG_PATH) {
    throw new Error(`OPENCLAW_CONFIG_PATH names ${userFile}, which does not exist`);
  }
  // OpenClaw moves system folders to the front of PATH, where a real bd would beat the run's own.
  const first = { tools: { exec: { pathPrepend: [spec.binDir] } } };
  const firstFile = join(spec.scratch, 'openclaw-path.json');
  const { agents, plugins } = userConfig(spec);
  const pluginDir = join(spec.scratch, 'openclaw-plugin');
  const config = {
    $include: exists ? [firstFile, userFile] : [firstFile],
    agents: {
      ...enrolment(agents, idOf(spec)),
      defaults: { systemAgent: { agentId: idOf(spec) } },
    },
    tools: { profile: 'coding', deny: DENIED_TOOLS },
    plugins: {
      load: { paths: [pluginDir] },
      entries: { [PLUGIN_ID]: { enabled: true } },
      // A list of allowed plugins shuts out all others, so the run adds to one but never starts one.
      allow: plugins?.allow.length ? [PLUGIN_ID] : undefined,
    },
  };
  await writePlugin(pluginDir);
  await mkdir(runStateDir(spec), { recursive: true });
  await writeFile(firstFile, JSON.stringify(first));
  await writeFile(runConfigFile(spec), JSON.stringify(config));
}

/** Whether the SOUL.md that the gateway loads for this agent says what the role's does. */
export function gatewayHasSoul(spec: RunSpec): boolean {
  const id = idOf(spec);
  const { agents } = userConfig(spec);
  const shared = agents.defaults?.workspace;
  const workspace =
    entriesOf(agents).get(id)?.workspace ??
    (shared ? join(shared, id) : join(userStateDir(spec), `workspace-${id}`));
  const textOf = (file: string): string => readFileSync(file, 'utf8').trim();
  try {
    return textOf(join(absolute(workspace, spec), 'SOUL.md')) === textOf(spec.agent.soul);
  } catch {
    return false;
  }
}
