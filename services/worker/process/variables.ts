// Which of the worker's variables each kind of program gets without being told.

/** What any program needs in order to run, none of which is a secret. */
export const BASICS = /^(?:PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LC_ALL|LC_CTYPE)$/;

/** How to reach the network from here: proxies, and the certificates to trust. */
export const NETWORK =
  /^(?:(?:HTTPS?|ALL|NO)_PROXY|(?:https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|NODE_USE_(?:SYSTEM_CA|ENV_PROXY)|SSL_CERT_(?:FILE|DIR)|(?:CURL|REQUESTS)_CA_BUNDLE|GIT_SSL_CAINFO)$/;

const PROVIDERS =
  'ANTHROPIC|ANTHROPIC_FOUNDRY|OPENAI|AZURE_OPENAI|CODEX|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|OPENCODE|OPENROUTER|GROQ|MISTRAL|DEEPSEEK|XAI|CEREBRAS|TOGETHER|FIREWORKS|MOONSHOT|MINIMAX|ZAI|AI_GATEWAY';

/** The keys and logins of models' providers. */
export const MODEL_KEYS = new RegExp(
  `^(?:(?:${PROVIDERS})_API_KEY|ANTHROPIC_(?:AUTH_TOKEN|OAUTH_TOKEN|CUSTOM_HEADERS)|CLAUDE_CODE_OAUTH_\\w+|CODEX_ACCESS_TOKEN|OPENCLAW_GATEWAY_(?:TOKEN|PASSWORD)|AWS_BEARER_TOKEN_BEDROCK)$`,
);
