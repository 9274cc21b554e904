import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Exit } from '../../services/worker/process/program.ts';
import { Meter } from '../../services/worker/runners/meter.ts';
import type { Runner, RunSpec } from '../../services/worker/runners/runner.ts';
import { entrySchema } from '../../shared/config/map-entry.ts';
import type { TranscriptEvent } from '../../shared/domain/schemas/transcript.ts';

export function tempDir(): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'rouse-runner-')));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** A spec whose HOME and map folder are one new folder. */
export function specFor(entry: object = {}, env: Record<string, string> = {}): RunSpec {
  const dir = tempDir();
  const fields = entrySchema.parse({ agentId: 'b4-dev', actor: 'dev-agent', ...entry });
  mkdirSync(join(dir, 'scratch'));
  return {
    agent: { ...fields, label: 'dev', role: 'dev', soul: join(dir, 'SOUL.md'), mapDir: dir },
    runId: 'run-1',
    beadId: 'bead-1',
    workspace: join(dir, 'work space'),
    scratch: join(dir, 'scratch'),
    binDir: join(dir, 'bin'),
    promptFile: join(dir, 'scratch/prompt.md'),
    timeoutSeconds: 120,
    env: { HOME: dir, ...env },
  };
}

/** A runner's side of a conversation, with the test in the place of its program. */
export function converse(runner: Runner, spec = specFor()) {
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  const seen = { events: [] as TranscriptEvent[], sent: [] as any[], saved: [] as object[], closed: false };
  const meter = new Meter();
  const conversation = runner.open(
    {
      prompt: 'The prompt',
      meter,
      send: (message) => void seen.sent.push(message),
      emit: (event) => void seen.events.push(event),
      save: (saved) => void seen.saved.push(saved),
      close: () => void (seen.closed = true),
      query: async () => undefined,
    },
    spec,
  );
  let stdout = '';
  return Object.assign(seen, {
    meter,
    /** Returns what `read` says of each line. */
    print: (...lines: object[]) =>
      lines.map((line) => {
        stdout += `${JSON.stringify(line)}\n`;
        return conversation.read?.(JSON.stringify(line));
      }),
    /** Returns a function that says whether the note has been delivered. */
    tell(text: string) {
      let delivered = false;
      conversation.tell?.({ text, delivered: () => (delivered = true) });
      return () => delivered;
    },
    end: async (status = 0, exit: Partial<Exit> = {}) =>
      conversation.end({ status, stdout, stderr: '', timedOut: false, ...exit }),
  });
}

/** What a runner makes of a program that printed these lines of JSON and exited. */
export async function readAll(runner: Runner, status: number, ...lines: object[]) {
  const program = converse(runner);
  program.print(...lines);
  return { ...(await program.end(status)), usage: program.meter.usage };
}
