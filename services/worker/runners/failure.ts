import { stripVTControlCharacters } from 'node:util';
import type { Failure } from '../../../shared/domain/failure.ts';
import { clip } from '../../../shared/support/text.ts';
import type { Masker } from '../process/mask.ts';
import type { Exit } from '../process/program.ts';
import { resetTime } from './reset-time.ts';

const QUOTED_CHARACTERS = 2000;
/** Enough of a long message's start to say who failed, and how. */
const KEPT_START = 100;

const plain = (output: string): string => stripVTControlCharacters(output).trim();

/**
 * A failure's message as it may be shown. The end is kept, since the cause of a crash is usually there. It masks
 * before it cuts, since half a secret would no longer be recognised.
 */
export function quotable({ message }: Failure, masker: Masker): string {
  const text = masker.text(message);
  if (text.length <= KEPT_START + QUOTED_CHARACTERS) return text;
  return clip(text, KEPT_START) + text.slice(-QUOTED_CHARACTERS);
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
  const said = plain(stderr);
  return failed(said ? `${program} ${how}: ${said}` : `${program} ${how}`);
}

/** A refused login, a spent allowance, or a fault of the provider's own. */
function isOutageStatus(status: number): boolean {
  return [401, 402, 408, 429].includes(status) || (status >= 500 && status < 600);
}

/** Where a program gives no HTTP status, these causes are known by their codes or their words. */
const OUTAGES = [
  // The login is refused or missing.
  /unauthorized|authenticat|api.key|not logged in|(?:log|sign) in again|missing environment variable/i,
  // An allowance is used up.
  /(?:rate|usage|spend).?limit|spend(?:ing)?.cap|too many requests|quota|billing|credit balance|out of credits|cooldown|resource.exhausted/i,
  // The provider is in trouble.
  /overloaded|high demand|(?:at|no) capacity|(?:service|capacity|flex).?unavailable|server.?error|provider returned an internal error|bad gateway|gateway time-?out/i,
  // The model or the gateway is out of reach, or its stream broke.
  /not reachable|(?:cannot|unable to) connect|connection.?(?:error|failed|refused|reset|closed)|connection to the API was lost|stream.?(?:disconnected|closed)|invalid streaming response|fetch failed|socket hang up|LLM request timed out|\bE(?:CONNREFUSED|CONNRESET|NOTFOUND|AI_AGAIN|TIMEDOUT)\b/i,
  // The program is set up wrongly.
  /unknown agent id|unknown model|model.?not.?found|invalid config|does not recognize option/i,
];
const QUOTED_STATUS = /\b(?:HTTP|status:?|API Error:) (\d{3})\b/i;

export interface ErrorHints {
  /** The program's own name for the error. */
  code?: string | null;
  /** The HTTP status that the model's API answered with. */
  status?: number | null;
  /** When a limit lifts, in epoch ms. */
  until?: number;
}

/** An error that the program itself reports. Never pass an agent's own words here: a bead about rate limits would pause its role. */
export function reported(program: string, message: string, hints: ErrorHints = {}): Failure {
  const whole = `${program}: ${plain(message)}`;
  const text = whole.slice(-QUOTED_CHARACTERS);
  const status = hints.status ?? Number(QUOTED_STATUS.exec(text)?.[1]);
  const isOutage =
    isOutageStatus(status) || OUTAGES.some((cause) => cause.test(`${hints.code ?? ''} ${text}`));
  if (!isOutage) return failed(whole);
  return { ...paused(whole, hints.until ?? resetTime(text)), outage: true };
}

/** What each program says to a flag that it lacks, Codex to a bad config, and OpenClaw to an old Node. */
const CANNOT_START =
  /^(?:error: (?:unknown option|unexpected argument|unrecognized subcommand)|unknown arguments?:|error loading config|openclaw: node)/im;

/** An agent program gave no reply. */
export function unanswered(program: string, exit: Exit): Failure {
  const failure = crashed(program, exit);
  return !exit.stdout && CANNOT_START.test(exit.stderr) ? paused(failure.message) : failure;
}
