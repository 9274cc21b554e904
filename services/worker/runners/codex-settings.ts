import { join } from 'node:path';
import { grantsOf } from '../../../shared/config/grants.ts';
import type { RunSpec } from './runner.ts';

const DEFAULTS = [
  'approval_policy=never',
  'sandbox_mode=workspace-write',
  // Without it the sandbox also refuses Unix sockets, and so the run's `bd`.
  'sandbox_workspace_write.network_access=true',
  // A login shell sets PATH anew, which drops the run's `bd`.
  'allow_login_shell=false',
];

/** Flags of `codex exec` that `codex app-server` takes only as settings. */
const SETTING_OF_FLAG = new Map([
  ['-m', 'model'],
  ['--model', 'model'],
  ['-s', 'sandbox_mode'],
  ['--sandbox', 'sandbox_mode'],
  ['--local-provider', 'model_provider'],
]);
const NO_SANDBOX = ['--dangerously-bypass-approvals-and-sandbox', '--yolo'];

const asArguments = (settings: string[]): string[] => settings.flatMap((setting) => ['-c', setting]);

/** The arguments of `codex app-server`. Later settings win, so the entry's own `args` come last. */
export function serverArguments({ agent, workspace, env }: RunSpec): string[] {
  // The sandbox keeps `.git` read-only unless it is named.
  const writable = [...(agent.repo ? [join(workspace, '.git')] : []), ...(agent.cwd ? [workspace] : [])];
  const own: string[] = [];
  const args = agent.args.flatMap((arg) => /^(--[\w-]+)=(.*)$/s.exec(arg)?.slice(1) ?? arg);
  for (let arg; (arg = args.shift()) !== undefined;) {
    const setting = SETTING_OF_FLAG.get(arg);
    if (setting) own.push('-c', `${setting}=${JSON.stringify(args.shift() ?? '')}`);
    else if (arg === '--add-dir') writable.push(args.shift() ?? '');
    else if (NO_SANDBOX.includes(arg)) own.push('-c', 'sandbox_mode=danger-full-access');
    else own.push(arg);
  }
  return [
    ...asArguments(DEFAULTS),
    // Inside Rouse's sandbox, its own would only deny everyday tools their caches.
    ...asArguments(grantsOf(agent) ? ['sandbox_mode=danger-full-access'] : []),
    // The key is handed over as a login, which must not replace the one in the user's home.
    ...asArguments(env.CODEX_API_KEY ? ['cli_auth_credentials_store=ephemeral'] : []),
    ...asArguments(
      writable.length > 0 ? [`sandbox_workspace_write.writable_roots=${JSON.stringify(writable)}`] : [],
    ),
    ...own,
  ];
}
