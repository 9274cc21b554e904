import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { script, type Project } from '../support/project.ts';

/** Agents that note each start, as `BEAD ACTOR`, in a log of their own, and then run `more`. */
export function loggingAgents(project: Project) {
  const file = join(project.base, 'starts.log');
  const lines = () => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []);
  return {
    entry: (fields: object = {}, more = '') =>
      script(`echo "$ROUSE_BEAD_ID $BD_ACTOR" >> '${file}'; ${more}`, { closeOnSuccess: true, ...fields }),
    starts: () => lines().map((line) => ({ id: line.split(' ')[0]!, actor: line.split(' ')[1]! })),
    ids: () => lines().map((line) => line.split(' ')[0]!),
  };
}

/** Shell that waits until `open` is called. */
export function gate(project: Project, name = 'gate') {
  return {
    wait: `until [ -e '${join(project.dir, name)}' ]; do sleep 0.05; done`,
    open: () => project.write(name, ''),
  };
}

export async function statusOf(project: Project, id: string) {
  return (await project.json(['show', id]))[0].status;
}
