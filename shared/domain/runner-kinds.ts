// Every runner's name and kind. Kept apart from the adapters, which a short command need not load.

const MODEL_RUNNERS = ['openclaw', 'claude', 'codex', 'acp'] as const;
const WITHOUT_PROCESS = ['hwlab', 'sim'] as const;
export const RUNNER_NAMES = [...MODEL_RUNNERS, 'command', ...WITHOUT_PROCESS] as const;
export type RunnerName = (typeof RUNNER_NAMES)[number];

interface Setup {
  /** The fields of the map that choose the program. */
  fields: { runner: RunnerName; command?: string[] };
  advice: string[];
}

/** The programs that `rouse init` can write a map for. */
export const SETUPS = {
  openclaw: {
    fields: { runner: 'openclaw' },
    advice: [
      "The agents run OpenClaw with the model and logins of your own set-up ('openclaw onboard' makes one).",
      'If your model\'s key is in a variable of your own naming, list that under "env" in the map.',
    ],
  },
  claude: {
    fields: { runner: 'claude' },
    advice: ["The agents run Claude Code. Log in with 'claude auth login', or set ANTHROPIC_API_KEY."],
  },
  codex: {
    fields: { runner: 'codex' },
    advice: ["The agents run Codex. Log in with 'codex login', or set CODEX_API_KEY."],
  },
  gemini: {
    fields: { runner: 'acp', command: ['gemini', '--acp', '--skip-trust'] },
    advice: ["The agents run Gemini CLI. Start 'gemini' once to log in, or set GEMINI_API_KEY."],
  },
  opencode: {
    fields: { runner: 'acp', command: ['opencode', 'acp'] },
    advice: [
      "The agents run OpenCode with your own model. Log in with 'opencode auth login', or set your provider's key.",
    ],
  },
} satisfies Record<string, Setup>;

export type AgentProgram = keyof typeof SETUPS;

const ACP_PROGRAMS = {
  gemini: /(?:^|\/)gemini(?:-cli)?(?:@[^/]*)?$/,
  opencode: /(?:^|\/)opencode(?:-ai)?(?:@[^/]*)?$/,
};

/** Which known program an ACP entry starts, whether by its name, by a path or through `npx`. */
export function acpProgramOf({
  command = [],
}: {
  command?: string[];
}): keyof typeof ACP_PROGRAMS | undefined {
  return (['gemini', 'opencode'] as const).find((name) =>
    command.some((word) => ACP_PROGRAMS[name].test(word)),
  );
}

/** Whether the runner runs a model, and so costs money. */
export function isModel({ runner }: { runner: RunnerName }): boolean {
  return MODEL_RUNNERS.some((name) => name === runner);
}

export function startsProcess({ runner }: { runner: RunnerName }): boolean {
  return !WITHOUT_PROCESS.some((name) => name === runner);
}
