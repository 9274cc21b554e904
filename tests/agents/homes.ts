import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const GATEWAY_PORT = 18789;
export const DUMMY_KEY = 'dummy-key-for-a-scripted-model';

function write(file: string, text: string) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

/** Each sets a program up in `home` as its user would, for the model at `url`, and gives the variables to go with it. */
export const HOMES = {
  openclaw(home: string, url: string, agents: object = {}): Record<string, string> {
    const cost = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 0 };
    const models = [{ id: 'm1', name: 'm1', contextWindow: 200_000, maxTokens: 4096, cost }];
    const scripted = { baseUrl: `${url}/v1`, apiKey: DUMMY_KEY, api: 'openai-completions', models };
    const config = {
      agents: {
        defaults: { model: 'scripted/m1', skipBootstrap: true, heartbeat: { every: '0m' } },
        ...agents,
      },
      models: { mode: 'replace', catalogRefresh: { enabled: false }, providers: { scripted } },
      gateway: {
        mode: 'local',
        bind: 'loopback',
        port: GATEWAY_PORT,
        auth: { mode: 'token', token: 'dummy-gateway-token' },
      },
      update: { checkOnStart: false },
      telemetry: { enabled: false },
      discovery: { mdns: { mode: 'off' } },
      logging: { file: join(home, 'openclaw.log') },
    };
    write(join(home, '.openclaw/openclaw.json'), JSON.stringify(config));
    return {
      OPENCLAW_NO_AUTO_UPDATE: '1',
      OPENCLAW_OFFLINE: '1',
      OPENCLAW_SKIP_CHANNELS: '1',
      DO_NOT_TRACK: '1',
    };
  },

  claude(home: string, url: string): Record<string, string> {
    const env = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', CLAUDE_CODE_MAX_RETRIES: '1' };
    write(join(home, '.claude/settings.json'), JSON.stringify({ env }));
    return { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: DUMMY_KEY };
  },

  codex(home: string, url: string): Record<string, string> {
    const config = [
      'model = "gpt-5.3-codex"',
      'model_provider = "scripted"',
      'analytics.enabled = false',
      '[model_providers.scripted]',
      'name = "scripted"',
      `base_url = "${url}/v1"`,
      'env_key = "CODEX_API_KEY"',
      'request_max_retries = 0',
      'stream_max_retries = 1',
    ];
    write(join(home, '.codex/config.toml'), config.join('\n'));
    return { CODEX_API_KEY: DUMMY_KEY };
  },

  gemini(home: string, url: string): Record<string, string> {
    const settings = {
      security: { auth: { selectedType: 'gemini-api-key' } },
      model: { name: 'gemini-3.1-pro-preview' },
      general: { enableAutoUpdate: false, maxAttempts: 1 },
      privacy: { usageStatisticsEnabled: false },
    };
    write(join(home, '.gemini/settings.json'), JSON.stringify(settings));
    return { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: DUMMY_KEY };
  },

  opencode(home: string, url: string): Record<string, string> {
    const m1 = {
      cost: { input: 3, output: 15, cache_read: 0.3 },
      limit: { context: 20_000_000, output: 4096 },
    };
    const options = { baseURL: `${url}/v1`, apiKey: DUMMY_KEY };
    const config = {
      model: 'scripted/m1',
      autoupdate: false,
      enabled_providers: ['scripted'],
      provider: { scripted: { npm: '@ai-sdk/openai-compatible', options, models: { m1 } } },
    };
    write(join(home, '.config/opencode/opencode.json'), JSON.stringify(config));
    return { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1' };
  },
};
