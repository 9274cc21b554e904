import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { command } from './command.ts';
import { openclaw } from './openclaw.ts';
import type { Runner } from './runner.ts';

export const RUNNERS: Record<'openclaw' | 'claude' | 'codex' | 'command', Runner> = {
  openclaw,
  claude,
  codex,
  command,
};
