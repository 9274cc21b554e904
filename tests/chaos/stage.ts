// The folder that the harness shares with the programs in programs/, also through their sandboxes.
import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  closeSync,
  cpSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { delimiter, join } from 'node:path';
import { jumpingClock } from '../support/clock.ts';
import type { Project } from '../support/folder.ts';
import { findProgram } from '../support/programs.ts';

/** A line of the log that the agents, the checks and the person keep. `at` is the real time. */
export interface Entry {
  kind: string;
  id: string;
  run: string;
  at: number;
  order: number;
  detail: string;
}

export function openStage({ base }: Project) {
  const dir = join(base, 'stage');
  const path = (...names: string[]) => join(dir, ...names);
  cpSync(join(import.meta.dirname, 'programs'), dir, { recursive: true });
  for (const folder of ['admitted', 'aimed', 'held', 'locks', 'seen']) mkdirSync(path(folder));
  writeFileSync(path('log'), '');
  const clock = jumpingClock(dir);
  execFileSync('mkfifo', [path('tickets')]);
  const tickets = openSync(path('tickets'), 'r+');
  const vars = { STAGE: dir, REAL_GIT: findProgram('git') };

  return {
    vars,
    dir,
    path,
    /** For Rouse's own processes. */
    environment: (searchPath = '') => ({
      ...vars,
      PATH: [dir, searchPath].join(delimiter),
      GIT_SSH_COMMAND: path('ssh'),
      GIT_SSH_VARIANT: 'simple',
      ...clock.env,
    }),
    /** Lets so many more beads get past the start of their agent. */
    admit: (count: number) => void writeSync(tickets, 'x'.repeat(count)),
    admitted: () => readdirSync(path('admitted')).length,
    jumpClock: clock.jump,
    note: (kind: string, { id = '-', run = '-', detail = '' } = {}) =>
      appendFileSync(path('log'), `${kind} ${id} ${run} ${Date.now() * 1000} ${detail}\n`),
    log: (): Entry[] =>
      [...readFileSync(path('log'), 'utf8').matchAll(/^(\S+) (\S+) (\S+) (\d+) (.*)$/gm)].map(
        ([, kind, id, run, micros, detail], order) =>
          ({ kind, id, run, at: Number(micros) / 1000, order, detail }) as Entry,
      ),
    stop: async () => closeSync(tickets),
  };
}

export type Stage = ReturnType<typeof openStage>;
