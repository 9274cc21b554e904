import type { RunnerName } from '../../../shared/domain/runner-kinds.ts';
import { acp } from './acp.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { command } from './command.ts';
import { openclaw } from './openclaw.ts';
import type { Runner } from './runner.ts';

const RUNNERS: Record<Exclude<RunnerName, 'sim' | 'hwlab'>, Runner> = {
  openclaw,
  claude,
  codex,
  acp,
  command,
};

/** For an agent that starts a process. */
export function runnerOf({ runner }: { runner: RunnerName }): Runner {
  return RUNNERS[runner as keyof typeof RUNNERS];
}
