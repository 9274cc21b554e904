// Which of the worker's variables each kind of program gets without being told.
import { acpProgramOf, type AgentProgram, type RunnerName } from '../domain/runner-kinds.ts';

/** What any program needs in order to run, none of which is a secret. */
export const BASICS = /^(?:PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LC_ALL|LC_CTYPE)$/;

/** How to reach the network from here: proxies, and the certificates to trust. */
export const NETWORK =
  /^(?:(?:HTTPS?|ALL|NO)_PROXY|(?:https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|NODE_USE_(?:SYSTEM_CA|ENV_PROXY)|SSL_CERT_(?:FILE|DIR)|(?:CURL|REQUESTS)_CA_BUNDLE|GIT_SSL_CAINFO)$/;

const PROVIDERS =
  'ANTHROPIC|ANTHROPIC_FOUNDRY|OPENAI|AZURE_OPENAI|CODEX|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|OPENCODE|OPENROUTER|GROQ|MISTRAL|DEEPSEEK|XAI|CEREBRAS|TOGETHER|FIREWORKS|MOONSHOT|MINIMAX|ZAI|AI_GATEWAY';

/** The keys and logins of models' providers. */
export const MODEL_KEYS = new RegExp(
  `^(?:(?:${PROVIDERS})_API_KEY|ANTHROPIC_(?:\\w+_TOKEN|CUSTOM_HEADERS)|CLAUDE_CODE_(?:OAUTH_\\w+|CLIENT_KEY\\w*)|OPENCODE_(?:AUTH|CONFIG)_CONTENT|CODEX_ACCESS_TOKEN|OPENCLAW_GATEWAY_(?:TOKEN|PASSWORD)|AWS_BEARER_TOKEN_BEDROCK)$`,
);

const ANY_PROVIDER = `(?:${PROVIDERS})_(?:API_KEY|BASE_URL)|ANTHROPIC_(?:AUTH|OAUTH)_TOKEN|AWS_BEARER_TOKEN_BEDROCK|AWS_(?:REGION|PROFILE)|AZURE_RESOURCE_NAME|GOOGLE_(?:CLOUD_\\w+|APPLICATION_CREDENTIALS)|VERTEX_LOCATION`;

/** How each program finds its settings, its login and its model. */
const OF_PROGRAM: Record<AgentProgram, string> = {
  // Not all of CLAUDE_CODE_*, since Rouse may itself have been started from a session of Claude Code.
  claude: String.raw`ANTHROPIC_\w+|CLAUDE_CONFIG_DIR|CLAUDE_CODE_(?:(?:USE|OAUTH|CLIENT|PROXY|MAX|DISABLE)_\w+|SKIP_\w+_AUTH|CERT_STORE|SUBAGENT_MODEL|EFFORT_LEVEL)|API_TIMEOUT_MS|DISABLE_(?:TELEMETRY|ERROR_REPORTING|AUTOUPDATER|PROMPT_CACHING\w*)`,
  codex: String.raw`CODEX_(?:API_KEY|ACCESS_TOKEN|HOME|SQLITE_HOME|CA_CERTIFICATE|OSS_\w+)|(?:AZURE_)?OPENAI_\w+`,
  gemini: String.raw`GEMINI_(?:API_KEY|MODEL|SYSTEM_MD|CLI_(?:HOME|TRUST\w+|SYSTEM_\w+)|TELEMETRY_\w+)|GOOGLE_(?:API_KEY|APPLICATION_CREDENTIALS|(?:CLOUD|GENAI)_\w+|\w+_BASE_URL)|CODE_ASSIST_ENDPOINT`,
  opencode: String.raw`OPENCODE_(?:CONFIG\w*|AUTH_CONTENT|PERMISSION|(?:DISABLE|ENABLE)_\w+|MODELS_URL)|XDG_\w+_HOME|${ANY_PROVIDER}`,
  openclaw: String.raw`OPENCLAW_(?:HOME|PROFILE|STATE_DIR|CONFIG_PATH|INCLUDE_ROOTS|GATEWAY_(?:URL|PORT|TOKEN|PASSWORD)|PROXY_URL|OFFLINE|NO_AUTO_UPDATE)|DO_NOT_TRACK|${ANY_PROVIDER}`,
};

/** A cloud's own login opens far more than a model, so Claude Code gets it only when it is set to use that cloud. */
const CLAUDE_CLOUDS = {
  CLAUDE_CODE_USE_BEDROCK: /^AWS_/,
  CLAUDE_CODE_USE_ANTHROPIC_AWS: /^AWS_/,
  CLAUDE_CODE_USE_VERTEX:
    /^(?:GOOGLE_(?:APPLICATION_CREDENTIALS|CLOUD_\w+)$|GCLOUD_|CLOUDSDK_|CLOUD_ML_REGION$|VERTEX_REGION_)/,
  CLAUDE_CODE_USE_FOUNDRY: /^AZURE_/,
};

export interface ProgramFields {
  runner?: RunnerName;
  command?: string[];
  vars?: Record<string, string>;
}

/** The variables of the cloud through which the entry's program reaches its model. */
export function cloudVariables({ runner, vars }: ProgramFields): RegExp[] {
  const isOn = (name: string): boolean =>
    /^(?:1|true|yes|on)$/i.test(vars?.[name] ?? process.env[name] ?? '');
  return Object.entries(runner === 'claude' ? CLAUDE_CLOUDS : {}).flatMap(([name, pattern]) =>
    isOn(name) ? pattern : [],
  );
}

/** The variables that the entry's program reads, if it is one that Rouse knows. */
export function programVariables(fields: ProgramFields): RegExp[] {
  const program = fields.runner === 'acp' ? acpProgramOf(fields) : fields.runner;
  const names = Object.entries(OF_PROGRAM).find(([name]) => name === program)?.[1];
  return names ? [new RegExp(`^(?:${names})$`), ...cloudVariables(fields)] : [];
}

/** Whether the entry's own program gets the variable, unasked or because `env` names it. */
export function isGivenTo(fields: ProgramFields & { env: string[] }, name: string): boolean {
  const unasked = [BASICS, NETWORK, ...programVariables(fields)];
  return fields.env.includes(name) || unasked.some((pattern) => pattern.test(name));
}
