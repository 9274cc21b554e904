// Drains a ledger through a slow bd with one lock, while a person keeps using it. For a test and for a benchmark.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { imitate } from './bd-imitation.ts';
import { wrapBd } from './bd-wrapper.ts';
import type { Project } from './folder.ts';

export async function drainOnSlowBd(project: Project, speed: { callMs: number; idMs: number }) {
  const slow = imitate(project.ledger!, { version: '1.2.2', embedded: true, ...speed });
  const wrapper = wrapBd(slow);
  const started = performance.now();
  const drain = project.start(['drain'], { env: wrapper.env });
  const isDraining = () => drain.child.exitCode === null && drain.child.signalCode === null;

  /** From the start of each of the person's calls to its end, and how many beads it found unclosed. */
  const visits: { ms: number; unclosed: number }[] = [];
  while (isDraining()) {
    const asked = performance.now();
    const { stdout } = await promisify(execFile)(slow.bin, ['list', '--json', '--limit=0'], {
      cwd: slow.dir,
      env: slow.env,
    });
    visits.push({ ms: performance.now() - asked, unclosed: JSON.parse(stdout).length });
    await Promise.race([sleep(Math.random() * 4 * (speed.callMs + speed.idMs)), drain.ended]);
  }
  const { status, stderr } = await drain.ended;
  if (status !== 0) throw new Error(`The drain exited ${status}: ${stderr}`);
  const ms = performance.now() - started;

  const calls = wrapper.calls();
  const runs: { beadId: string }[] = await project.json(['runs', '--limit=1000']);
  return {
    ms,
    visits,
    calls,
    killed: calls.filter(({ exitCode }) => exitCode === undefined).length,
    runs: runs.length,
    beadsRun: new Set(runs.map(({ beadId }) => beadId)).size,
    unclosed: slow.json('list').length,
  };
}
