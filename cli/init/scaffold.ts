import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { loadAgentMap, mapJsonSchema } from '../../shared/config/map-file.ts';
import { SETUPS, type AgentProgram } from '../../shared/domain/runner-kinds.ts';

const MERGE_BRANCH = 'rouse/integration';
const SCHEMA_FILE = 'agent-map.schema.json';

const asJson = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

export interface ScaffoldOptions {
  mapFile: string;
  runner: AgentProgram;
  /** The `agents` folder that ships with Rouse. */
  templatesDir: string;
  /** The top level of the git repository that the agents are to work in. */
  repo?: string;
  /** A shell command that checks an agent's work. */
  verify?: string;
}

/** Paths are absolute if `mapFile` is. */
export interface Scaffolding {
  written: string[];
  kept: string[];
  advice: string[];
}

/** Resolves to false if the file is already there. */
async function writeNew(file: string, text: string): Promise<boolean> {
  await mkdir(dirname(file), { recursive: true });
  try {
    await writeFile(file, text, { flag: 'wx' });
    return true;
  } catch (error) {
    if (existsSync(file)) return false;
    throw error;
  }
}

async function filesOf({
  mapFile,
  runner,
  templatesDir,
  repo,
  verify,
}: ScaffoldOptions): Promise<Map<string, string>> {
  const mapDir = dirname(mapFile);
  const { agents } = loadAgentMap(join(templatesDir, 'agent-map.json'));
  const git = repo && { repo: relative(mapDir, repo) || '.', merge: MERGE_BRANCH };
  const map = {
    $schema: `./${SCHEMA_FILE}`,
    $defaults: { runner, ...git, verify: verify && ['sh', '-c', verify], env: SETUPS[runner].env },
    ...Object.fromEntries(agents.map(({ label, agentId, actor }) => [label, { agentId, actor }])),
  };
  const files = new Map([[mapFile, asJson(map)]]);
  for (const { soul } of agents)
    files.set(join(mapDir, relative(templatesDir, soul)), await readFile(soul, 'utf8'));
  return files;
}

function adviceFor({ runner, repo, verify }: ScaffoldOptions): string[] {
  return [
    ...SETUPS[runner].advice,
    'Agents run shell commands as you, without asking.',
    repo
      ? `Finished work is merged into the branch ${MERGE_BRANCH}.${verify ? '' : ` To have it checked first, add "verify": ["npm", "test"] or the like to the map's $defaults.`}`
      : 'Each run starts in an empty folder, and its files are kept with its evidence. To work in a git repository, add "repo" to the map\'s $defaults.',
  ];
}

/** Writes the agent map and each role's SOUL.md into the map's folder. Files that exist are kept. */
export async function scaffold(options: ScaffoldOptions): Promise<Scaffolding> {
  const written: string[] = [];
  const kept: string[] = [];
  for (const [file, text] of await filesOf(options))
    ((await writeNew(file, text)) ? written : kept).push(file);
  // The schema describes this release, so a newer Rouse replaces it.
  const schemaFile = join(dirname(options.mapFile), SCHEMA_FILE);
  await writeFile(schemaFile, asJson(mapJsonSchema()));
  written.push(schemaFile);
  const advice = kept.includes(options.mapFile)
    ? [
        'The agent map was already there, so its runners are unchanged. For a new one, remove it and run this again.',
      ]
    : adviceFor(options);
  return { written, kept, advice };
}
