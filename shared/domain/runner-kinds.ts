// Every runner's name and kind. Kept apart from the adapters, which a short command need not load.

interface Setup {
  /** The variables through which the program finds its login, its settings and its model. */
  env: string[];
  advice: string[];
}

/** The programs that run a model, and so cost money. */
export const SETUPS = {
  openclaw: {
    env: [
      'ANTHROPIC_API_KEY',
      'OPENAI_API_KEY',
      'OPENCLAW_CONFIG_PATH',
      'OPENCLAW_GATEWAY_TOKEN',
      'OPENCLAW_HOME',
      'OPENCLAW_PROFILE',
      'OPENCLAW_STATE_DIR',
    ],
    advice: [
      "The agents run OpenClaw with the model and logins of your own set-up ('openclaw onboard' makes one).",
      'If your model\'s key is in another variable than those under "env" in the map, add its name there.',
    ],
  },
  claude: {
    env: [
      'ANTHROPIC_API_KEY',
      'ANTHROPIC_AUTH_TOKEN',
      'ANTHROPIC_BASE_URL',
      'CLAUDE_CODE_OAUTH_TOKEN',
      'CLAUDE_CONFIG_DIR',
    ],
    advice: ["The agents run Claude Code. Log in with 'claude auth login', or set ANTHROPIC_API_KEY."],
  },
  codex: {
    env: ['CODEX_API_KEY', 'CODEX_HOME'],
    advice: ["The agents run Codex. Log in with 'codex login', or set CODEX_API_KEY."],
  },
} satisfies Record<string, Setup>;

export type AgentProgram = keyof typeof SETUPS;

const WITHOUT_PROCESS = ['hwlab', 'sim'] as const;
export const RUNNER_NAMES = [
  ...(Object.keys(SETUPS) as AgentProgram[]),
  'command',
  ...WITHOUT_PROCESS,
] as const;
export type RunnerName = (typeof RUNNER_NAMES)[number];

export function isModel({ runner }: { runner: RunnerName }): boolean {
  return Object.hasOwn(SETUPS, runner);
}

export function startsProcess({ runner }: { runner: RunnerName }): boolean {
  return !WITHOUT_PROCESS.some((name) => name === runner);
}
