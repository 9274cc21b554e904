export type AgentProgram = 'openclaw' | 'claude' | 'codex';

interface Setup {
  /** The variables through which the program finds its login, its settings and its model. */
  env: string[];
  advice: string[];
}

export const SETUPS: Record<AgentProgram, Setup> = {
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
};
