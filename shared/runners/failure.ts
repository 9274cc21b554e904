import { stripVTControlCharacters } from 'node:util';
import type { Failure } from '../runs/run.ts';
import type { Exit } from './runner.ts';

const QUOTED_CHARACTERS = 2000;

/** The end of a program's output, which is where the cause of a crash usually is. */
function ending(output: string): string {
  const text = stripVTControlCharacters(output).trim();
  return text.length > QUOTED_CHARACTERS ? `…${text.slice(-QUOTED_CHARACTERS)}` : text;
}

/** This attempt went wrong, and another may go better. */
export function failed(message: string): Failure {
  return { class: 'agent_blocker', message };
}

/** Any bead would fail alike, so the role waits instead of spending attempts. */
export function paused(message: string, until?: number): Failure {
  return { class: 'environment_blocker', message, pause: until === undefined ? {} : { until } };
}

/** The program ended without an error report of its own. */
export function crashed(program: string, { status, stderr }: Exit): Failure {
  const how = status === 0 ? 'printed no reply that Rouse can read' : `exited with status ${status}`;
  const said = ending(stderr);
  return failed(said ? `${program} ${how}: ${said}` : `${program} ${how}`);
}
