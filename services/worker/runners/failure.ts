import { stripVTControlCharacters } from 'node:util';
import type { Failure } from '../../../shared/domain/failure.ts';
import { resetTime } from './reset-time.ts';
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

/** The programs give these causes no code, so they are known by their words. */
const FAILS_EVERY_BEAD = [
  // The login is refused or missing.
  /\b(?:HTTP|status:?) 401\b|unauthorized|authenticat|api.key|not logged in|(?:log|sign) in again|missing environment variable/i,
  // An allowance is used up.
  /\b(?:HTTP|status:?) (?:402|429)\b|(?:rate|usage).limit|too many requests|quota|billing|out of credits|cooldown/i,
  // The model or the gateway is out of reach.
  /overloaded|high demand|not reachable|connection.(?:error|failed|refused)|ECONNREFUSED|ENOTFOUND|EAI_AGAIN/i,
  // The program is set up wrongly.
  /unknown agent id|unknown model|model.not.found|invalid config|does not recognize option/i,
];

/**
 * An error that the program itself reports, perhaps with a `code` for it. Never pass an agent's own
 * words here: a bead about rate limits would pause its role.
 */
export function reported(
  program: string,
  message: string,
  hints: { code?: string; until?: number } = {},
): Failure {
  const text = `${program}: ${ending(message)}`;
  const evidence = `${hints.code ?? ''} ${text}`;
  return FAILS_EVERY_BEAD.some((cause) => cause.test(evidence))
    ? paused(text, hints.until ?? resetTime(text))
    : failed(text);
}

/** What each program says to a flag that it lacks, Codex to a bad config, and OpenClaw to an old Node. */
const CANNOT_START =
  /^(?:error: (?:unknown option|unexpected argument)|error loading config|openclaw: node)/im;

/** An agent program gave no reply. */
export function unanswered(program: string, exit: Exit): Failure {
  const failure = crashed(program, exit);
  return !exit.stdout && CANNOT_START.test(exit.stderr) ? paused(failure.message) : failure;
}
