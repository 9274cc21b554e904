import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import which from 'which';
import { loadAgentMap, mapJsonSchema } from '../../shared/config/map-file.ts';
import { PERSON } from '../../shared/domain/review.ts';
import { SETUPS, type AgentProgram } from '../../shared/domain/runner-kinds.ts';
import { shellWord } from '../../shared/support/text.ts';
import type { Survey } from './survey.ts';

const MERGE_BRANCH = 'rouse/integration';
const REVIEWER = 'reviewer';
const SCHEMA_FILE = 'agent-map.schema.json';

const asJson = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

export interface ScaffoldOptions extends Partial<Survey> {
  mapFile: string;
  runner: AgentProgram;
  /** The `agents` folder that ships with Rouse. */
  templatesDir: string;
  /** A shell command that is the agent, in place of `runner`. */
  command?: string;
  /** Who approves each change. */
  review?: typeof PERSON | typeof REVIEWER;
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

/** Plain words need no shell, unless the first is no program, such as `cd` or an assignment. */
function argumentsOf(command: string | undefined): string[] | undefined {
  if (!command?.trim()) return undefined;
  const words = command.trim().split(/ +/);
  const isPlain =
    words.every((word) => shellWord(word) === word) && which.sync(words[0] ?? '', { nothrow: true });
  return isPlain ? words : ['sh', '-c', command];
}

async function filesOf(options: ScaffoldOptions): Promise<Map<string, string>> {
  const { mapFile, runner, command, templatesDir, repo, cwd, setup, verify, hooks, review } = options;
  const mapDir = dirname(mapFile);
  const { agents } = loadAgentMap(join(templatesDir, 'agent-map.json'));
  const git = repo && {
    repo: relative(mapDir, repo) || '.',
    base: options.base,
    merge: MERGE_BRANCH,
    cwd,
    setup: argumentsOf(setup),
    hooks,
    review,
  };
  const program = command ? { runner: 'command', command: ['sh', '-c', command] } : SETUPS[runner].fields;
  const map = {
    $schema: `./${SCHEMA_FILE}`,
    $defaults: { ...program, ...git, verify: argumentsOf(verify) },
    ...Object.fromEntries(agents.map(({ label, agentId, actor }) => [label, { agentId, actor }])),
    ...(review === REVIEWER && {
      [REVIEWER]: { agentId: REVIEWER, actor: 'reviewer-agent', review: PERSON },
    }),
  };
  const files = new Map([[mapFile, asJson(map)]]);
  const souls = [
    ...agents.map(({ soul }) => soul),
    ...(review === REVIEWER ? [join(templatesDir, REVIEWER, 'SOUL.md')] : []),
  ];
  for (const soul of souls)
    files.set(join(mapDir, relative(templatesDir, soul)), await readFile(soul, 'utf8'));
  return files;
}

function workspaceAdvice({ repo, base, cwd, setup, verify, hooks, review }: ScaffoldOptions): string[] {
  if (!repo)
    return [
      'Each run starts in an empty folder, and its files are kept with its evidence. To work in a git repository, add "repo" to the map\'s $defaults.',
    ];
  return [
    base
      ? `Work starts from ${base} ("base").`
      : `Which branch should work start from? Add it as "base" to the map's $defaults, unless you are about to make main.`,
    cwd && `Agents, setup and checks start in ${cwd} ("cwd").`,
    setup && `Workspaces are prepared with: ${setup} ("setup").`,
    verify
      ? `Work must pass: ${verify} ("verify").`
      : `No check was found. Add "verify": ["npm", "test"] or the like to the map's $defaults.`,
    hooks && 'It must also pass your pre-commit hook ("hooks").',
    review === PERSON && `Each change then waits for you ("review"). See 'rouse reviews'.`,
    review === REVIEWER && 'The reviewer role must then approve it ("review").',
    `Finished work is merged into the branch ${MERGE_BRANCH}.`,
  ].flatMap((line) => line || []);
}

function adviceFor(options: ScaffoldOptions): string[] {
  return [
    ...(options.command ? [] : SETUPS[options.runner].advice),
    options.command
      ? 'Your command runs as you, unconfined. Add "sandbox": true to the map to confine it.'
      : 'Agents run shell commands without asking, in a sandbox: they write only their workspace, and see none of your other files ("sandbox").',
    ...workspaceAdvice(options),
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
