import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Exit, RunSpec } from '../../services/worker/runners/runner.ts';
import { entrySchema } from '../../shared/config/map-entry.ts';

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

/** A program that printed each of `events` as a line of JSON. */
export function printed(status: number, ...events: object[]): Exit {
  return { status, stdout: events.map((event) => `${JSON.stringify(event)}\n`).join(''), stderr: '' };
}
