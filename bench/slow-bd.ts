// A bd as slow as embedded Dolt is reported to be on an aged ledger. This takes over half an hour, mostly asleep.
import { drainOnSlowBd } from '../tests/support/bd-slow-drain.ts';
import { figure, median, type Row } from './measure.ts';
import { beads, inProject, SIM, type Site } from './site.ts';

const COUNT = 100;

export async function* slowBd(site: Site): AsyncGenerator<Row> {
  const { ms, visits, calls, killed, runs, beadsRun, unclosed } = await inProject(
    site,
    'bd',
    SIM,
    beads(COUNT),
    (project) => drainOnSlowBd(project, { callMs: 300, idMs: 1500 }),
  );
  yield {
    work: `${COUNT} beads, sim, on an imitation of embedded Dolt at 0.3 s a call and 1.5 s an id`,
    result: `${figure(ms / 1000)} s, ${killed} of ${calls.length} calls killed`,
    target: 'none killed',
    met: killed === 0,
  };
  yield {
    work: 'Their runs',
    result: `${runs} runs on ${beadsRun} beads, ${unclosed} left unclosed`,
    target: 'one each',
    met: runs === COUNT && beadsRun === COUNT && unclosed === 0,
  };
  const waits = visits.map((visit) => visit.ms / 1000);
  yield {
    work: "A person's `bd list` meanwhile, from start to end",
    result: `${figure(Math.max(...waits))} s at most (median ${figure(median(waits))} s of ${waits.length})`,
    target: '10 s',
    met: Math.max(...waits) <= 10,
  };
}
