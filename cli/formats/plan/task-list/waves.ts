// Kiro ends a list with a JSON fence: { "waves": [{ "tasks": ["1.1", "2.1"] }, …] }. Each wave follows the one before.
import { tryJson } from '../../../../shared/support/text.ts';
import { entriesIn, type Entry, type Line } from '../entry.ts';
import type { References } from './references.ts';
import type { Waits } from './waits.ts';

function wavesIn(fence: Line[]): unknown[][] | undefined {
  const json = fence.map(({ text }) => text).filter((text) => !/^\s*(?:```|~~~)/.test(text));
  const { waves } = (tryJson(json.join('\n')) ?? {}) as { waves?: unknown };
  if (!Array.isArray(waves)) return undefined;
  const lists = waves.map((wave: { tasks?: unknown } | null) => wave?.tasks ?? wave);
  return lists.every(Array.isArray) ? lists : undefined;
}

/** Returns the first lines of the fences that hold waves. */
export function readWaves(body: Line[], references: References, waits: Waits): Set<number> {
  const read = new Set<number>();
  for (const [line, fence] of Map.groupBy(body, (each) => each.fence)) {
    const waves = line === undefined ? undefined : wavesIn(fence);
    if (line === undefined || !waves) continue;
    read.add(line);
    let previous: Entry[] = [];
    for (const wave of waves) {
      const found = wave.map((number) => references.find(`task ${String(number)}`).entries);
      if (found.some((entries) => entries.length === 0)) waits.unread(line, []);
      const tasks = found.flat();
      waits.add(tasks, previous, line, true);
      for (const task of tasks) waits.inWaves.add(task);
      const awaited = tasks.filter(({ done, optional }) => !done && !optional);
      if (awaited.length > 0) previous = awaited;
    }
  }
  return read;
}

const WAVE_HEADING = /^\W*wave \d/i;
const WAVES_ARE_PARALLEL = /\b(?:same|each|one|a) wave (?:can |may )?(?:runs?|are|is) (?:in )?parallel\b/i;

/** Waves may be headings instead. Some people mean no more than a phase by that, so the plan must say that it does. */
export function readWaveHeadings(root: Entry, waits: Waits): void {
  const headings = [root, ...entriesIn(root)].filter(({ kind }) => kind === 'heading');
  if (!headings.some(({ body }) => body.some(({ text }) => WAVES_ARE_PARALLEL.test(text)))) return;
  for (const heading of headings) if (WAVE_HEADING.test(heading.title)) waits.parallelWaves.add(heading);
}
