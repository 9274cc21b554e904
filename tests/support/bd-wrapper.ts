import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export type BdFault = (
  | { kind: 'fail'; text?: string } // Exits 1 with the text on stderr.
  | { kind: 'text'; text?: string } // Exits 0 with the text on stdout.
  | { kind: 'hang' }
  | { kind: 'delay'; ms: number }
  | { kind: 'server' } // Leaves a background process that holds the call's descriptors.
) & {
  /** With `after`, the real bd runs first, so its write lands. The default is `before`. */
  when?: 'before' | 'after';
  /** Subcommands, such as `close` or `comments add`. The default is all. */
  only?: string[];
  once?: boolean;
};

export interface BdCall {
  args: string[];
  pid: number;
  /** Absent while the call runs, and for good if it was killed. */
  exitCode?: number;
}

export interface BdWrapper<Env> {
  bin: string;
  /** The ledger's environment, with the wrapper first on PATH. */
  env: Env;
  /** In the order that they started. */
  calls(): BdCall[];
  /** Each pair of calls whose processes were alive at the same moment. */
  overlaps(): [BdCall, BdCall][];
  /** The pids of the processes that `server` faults left behind. */
  servers(): number[];
  /** Replaces the fault, for calls that start from now on. */
  setFault(fault: BdFault): void;
  clearFault(): void;
  /** Ends hung calls and background servers, as removing the ledger's directory also does. */
  dispose(): void;
}

export const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
const assignments = (values: Record<string, string>) =>
  Object.entries(values)
    .map(([name, value]) => `${name}=${quote(value)}\n`)
    .join('');

function faultVariables(fault: BdFault): Record<string, string> {
  return {
    kind: fault.kind,
    when: fault.when ?? 'before',
    patterns: fault.only?.map((command) => `${quote(`${command} `)}*`).join('|') || '*',
    once: fault.once ? randomUUID() : '',
    text: ('text' in fault && fault.text) || '',
    seconds: 'ms' in fault ? (fault.ms / 1000).toFixed(3) : '',
  };
}

/** Puts a `bd` in front of the ledger's own that records every call and can be told to misbehave. */
export function wrapBd<Env extends { PATH: string }>(ledger: {
  dir: string;
  bin: string;
  env: Env;
}): BdWrapper<Env> {
  const home = mkdtempSync(join(ledger.dir, '.bd-wrapper-'));
  const file = (...names: string[]) => join(home, ...names);
  for (const name of ['bin', 'args', 'live']) mkdirSync(file(name));
  for (const name of ['log', 'fault', 'installed']) writeFileSync(file(name), '');
  writeFileSync(file('.gitignore'), '*\n');
  const body = quote(join(import.meta.dirname, 'bd-wrapper.sh'));
  const stub = `#!/bin/sh\n${assignments({ home, real: ledger.bin })}. ${body}\n`;
  writeFileSync(file('bin', 'bd'), stub, { mode: 0o755 });

  const logged = (event: string) =>
    [...readFileSync(file('log'), 'utf8').matchAll(new RegExp(`^${event} (\\S+) ?(\\S*)$`, 'gm'))].map(
      ([, subject, detail]) => [subject!, detail!] as const,
    );

  function callsById(): Map<string, BdCall> {
    const exitCodes = new Map(logged('end').map(([id, status]) => [id, Number(status)]));
    const argsOf = (id: string) => readFileSync(file('args', id), 'utf8').split('\0').slice(0, -1);
    return new Map(
      logged('start').map(([id]) => [
        id,
        { args: argsOf(id), pid: parseInt(id), exitCode: exitCodes.get(id) },
      ]),
    );
  }

  function overlaps(): [BdCall, BdCall][] {
    const pairs = new Map(logged('overlap').map(([a, b]) => [[a, b].sort().join(), [b, a] as const]));
    const calls = callsById();
    return [...pairs.values()].map(([first, second]) => [calls.get(first)!, calls.get(second)!]);
  }

  // Renamed into place, so that a call never reads half a fault.
  function writeFault(text: string): void {
    writeFileSync(file('fault.next'), text);
    renameSync(file('fault.next'), file('fault'));
  }

  return {
    bin: file('bin', 'bd'),
    env: { ...ledger.env, PATH: [file('bin'), ledger.env.PATH].join(delimiter) },
    calls: () => [...callsById().values()],
    overlaps,
    servers: () => logged('server').map(([pid]) => Number(pid)),
    setFault: (fault) => writeFault(assignments(faultVariables(fault))),
    clearFault: () => writeFault(''),
    dispose: () => rmSync(file('installed'), { force: true }),
  };
}
