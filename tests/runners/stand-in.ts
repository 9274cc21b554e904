import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Project } from '../support/project.ts';

/** Shell functions that speak Claude Code's stream. Texts must need no escaping in JSON. */
const SPEECH = String.raw`
n=0
say() { echo '{"type":"assistant","message":{"id":"m","content":[{"type":"text","text":"'"$1"'"}]}}'; }
tool() {
  n=$((n + 1))
  echo '{"type":"assistant","message":{"id":"m","content":[{"type":"tool_use","id":"t'$n'","name":"Bash","input":{"command":"'"$1"'"}}]}}'
  out=$(eval "$1" 2>&1 </dev/null | head -n 1)
  echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t'$n'","content":"'"$out"'"}]}}'
}
close() { tool "bd close $ROUSE_BEAD_ID"; }
# A request of so many input tokens, to the model that is named.
use() { n=$((n + 1)); echo '{"type":"assistant","message":{"id":"u'$n'","model":"'"$2"'","usage":{"input_tokens":'$1'}}}'; }
hear() { read -r note; printf '%s\n' "$note"; }
finish() { echo '{"type":"result","subtype":"success","is_error":false,"result":"Finished","modelUsage":'"$billed"'}'; }
fail() { echo '{"type":"result","subtype":"success","is_error":true,"result":"'"$1"'","modelUsage":'"$billed"'}'; exit 1; }
begin() { echo '{"type":"system","subtype":"init","session_id":"session-of-'$ROUSE_BEAD_ID'"}'; }
billed='{}'
`;

/** Costs $1 for a million tokens of input. */
export const MODEL = 'claude-haiku-4-5';

/**
 * Puts a script on PATH in the place of `claude` and its model. In `body`, `$start` counts its starts from 1.
 * Returns a function that gives the arguments and the prompt of each start so far.
 */
export function standInForClaude(project: Project, body: string) {
  const log = join(project.base, 'starts');
  const note = `read -r prompt; printf '%s\\t%s\\n' "$*" "$prompt" >> '${log}'; start=$(wc -l < '${log}')`;
  project.write('bin/claude', `#!/bin/sh\n${SPEECH}\n${note}\n${body}\n`, 0o755);
  project.env.PATH = `${project.dir}/bin:${project.env.PATH}`;
  return () =>
    (existsSync(log) ? readFileSync(log, 'utf8').trimEnd().split('\n') : []).map((line) => {
      const [args, message] = line.split('\t');
      return { args: args!, prompt: JSON.parse(message!).message.content as string };
    });
}

/** Unconfined, since the stand-in keeps its log, and meets the test, in the home folder. */
export const CLAUDE = { runner: 'claude', backoffSeconds: 0, sandbox: false };
