// Tasks, and the script that does them in the place of Claude Code, for Rouse and its peer alike.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { shell } from './repository.ts';

export interface Task {
  name: string;
  seconds: number;
  /** The name of a task whose file must be there when this one starts. */
  after?: string;
}

export const descriptionOf = ({ name, seconds, after = '-' }: Task): string =>
  `WORK ${name} ${seconds} ${after} END`;

/** Rouse's agents close their own beads, which is the last of their calls of `bd`. */
const BD_CALLS = [
  'bd show "$ROUSE_BEAD_ID"',
  'bd ready',
  'bd comments add "$ROUSE_BEAD_ID" Started',
  'bd comments "$ROUSE_BEAD_ID"',
  'bd close "$ROUSE_BEAD_ID" --reason Done',
];

const scriptFor = (bdCalls: number): string => String.raw`#!/bin/sh
[ "$1" != --version ] || { echo '2.1.0 (Claude Code)'; exit; }
set -e -- $(grep -m 1 -o 'WORK [^ ]* [^ ]* [^ ]* END')
echo '{"type":"system","subtype":"init","session_id":"'$2'"}'
sleep $3
[ $4 = - ] || [ -e $4.txt ]
echo $2 > $2.txt
[ -z "$ROUSE_BEAD_ID" ] || { ${BD_CALLS.slice(-bdCalls).join('; ')}; } >/dev/null
echo '{"type":"assistant","message":{"id":"m","content":[{"type":"text","text":"<promise>COMPLETE</promise>"}]}}'
echo '{"type":"result","subtype":"success","is_error":false,"result":"<promise>COMPLETE</promise>",'\
'"modelUsage":{"claude-haiku-4-5":{"inputTokens":1000,"outputTokens":100,"costUSD":0.0015}}}'
`;

/** Writes the script as `claude` into a new folder of `home`, and returns a PATH that finds it. */
export function installStandIn(home: string, path = process.env.PATH, bdCalls = 1): string {
  const bin = join(home, 'bin');
  mkdirSync(bin);
  writeFileSync(join(bin, 'claude'), scriptFor(bdCalls), { mode: 0o755 });
  return [bin, path].join(delimiter);
}

/** Throws unless the branch has the file of every task. */
export function assertLanded(dir: string, branch: string, tasks: Task[], log: string): void {
  const files = shell(dir, `git ls-tree --name-only ${branch}`).split('\n');
  const missing = tasks.flatMap(({ name }) => (files.includes(`${name}.txt`) ? [] : name));
  assert.deepEqual(missing, [], `Work is missing from ${branch}.\n${log.slice(-4000)}`);
}
