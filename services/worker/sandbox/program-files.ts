// What each agent program needs of the user's own set-up. Whatever else it writes in its folder ends with its process.
import { isAbsolute, join } from 'node:path';
import { acpProgramOf, type AgentProgram } from '../../../shared/domain/runner-kinds.ts';
import { folderOf } from '../runners/folders.ts';
import { userConfigFiles, userStateDir } from '../runners/openclaw-config.ts';
import type { RunSpec } from '../runners/runner.ts';

/** Any of these may be missing. */
export interface ProgramFiles {
  /** Read-only, since the user's own sessions of the program obey them. */
  settings: string[];
  /** Settings that the program rewrites as it runs. It gets copies. */
  copies: string[];
  /** Writable, because a login that is renewed makes the old one void. */
  logins: string[];
  /** Folders that are replaced by the bead's own, so that it cannot read the user's conversations or add to them. */
  conversations: string[];
}

const under = (folder: string, names: string): string[] => names.split(' ').map((name) => join(folder, name));

const OF_PROGRAM: Record<AgentProgram, (spec: RunSpec) => Partial<ProgramFiles>> = {
  claude(spec) {
    const dir = folderOf(spec, 'CLAUDE_CONFIG_DIR', '.claude');
    return {
      settings: under(
        dir,
        'settings.json CLAUDE.md rules agents commands skills plugins hooks scripts output-styles local',
      ),
      copies: [join(folderOf(spec, 'CLAUDE_CONFIG_DIR', ''), '.claude.json')],
      logins: under(dir, '.credentials.json'),
      conversations: under(dir, 'projects'),
    };
  },

  codex(spec) {
    const dir = folderOf(spec, 'CODEX_HOME', '.codex');
    return {
      settings: [
        ...under(
          dir,
          'AGENTS.md AGENTS.override.md hooks.json hooks rules prompts agents skills plugins .env',
        ),
        join(folderOf(spec, 'HOME', ''), '.agents/skills'),
      ],
      copies: under(dir, 'config.toml models_cache.json installation_id'),
      logins: under(dir, 'auth.json'),
      conversations: under(dir, 'sessions'),
    };
  },

  gemini(spec) {
    const dir = join(folderOf(spec, 'GEMINI_CLI_HOME', ''), '.gemini');
    return {
      settings: under(dir, 'GEMINI.md .env commands extensions skills agents hooks policies'),
      copies: under(dir, 'settings.json trustedFolders.json google_accounts.json installation_id'),
      logins: under(dir, 'oauth_creds.json gemini-credentials.json'),
      conversations: under(dir, 'tmp'),
    };
  },

  opencode(spec) {
    const own = (variable: string, path: string): string => join(folderOf(spec, variable, path), 'opencode');
    const config = own('XDG_CONFIG_HOME', '.config');
    return {
      settings: under(
        config,
        'AGENTS.md agent agents command commands plugin plugins skill skills tool tools node_modules',
      ),
      copies: [
        ...under(config, 'opencode.json opencode.jsonc config.json package.json package-lock.json'),
        join(own('XDG_STATE_HOME', '.local/state'), 'model.json'),
      ],
      logins: under(own('XDG_DATA_HOME', '.local/share'), 'auth.json mcp-auth.json'),
    };
  },

  openclaw(spec) {
    const dir = userStateDir(spec);
    const agentDirs = ['main', spec.agent.agentId.toLowerCase()].map((id) =>
      join(dir, 'agents', id, 'agent'),
    );
    // Its logins share these databases with what a gateway runs, such as scheduled jobs, so they stay read-only.
    const databases = [
      join(dir, 'state/openclaw.sqlite'),
      ...agentDirs.map((own) => join(own, 'openclaw-agent.sqlite')),
    ];
    return {
      settings: [
        ...userConfigFiles(spec),
        ...under(dir, '.env extensions npm skills hooks'),
        ...databases.flatMap((file) => [file, `${file}-wal`, `${file}-shm`]),
      ],
      copies: agentDirs.map((own) => join(own, 'models.json')),
    };
  },
};

/** Variables that name a file of the program's settings or of its login. */
const NAMES_A_FILE =
  /^(?:GOOGLE_APPLICATION_CREDENTIALS|OPENCODE_CONFIG(?:_DIR)?|GEMINI_(?:SYSTEM_MD|CLI_SYSTEM_\w+)|CLAUDE_CODE_CLIENT_(?:CERT|KEY)|CODEX_CA_CERTIFICATE)$/;

export function programFiles(spec: RunSpec): ProgramFiles {
  const { runner } = spec.agent;
  const name = runner === 'acp' ? acpProgramOf(spec.agent) : runner;
  const files = Object.entries(OF_PROGRAM).find(([program]) => program === name)?.[1](spec);
  const named = Object.entries(spec.env).flatMap(([variable, value]) =>
    NAMES_A_FILE.test(variable) && isAbsolute(value) ? value : [],
  );
  return {
    copies: [],
    logins: [],
    conversations: [],
    ...files,
    settings: [...(files?.settings ?? []), ...named],
  };
}
