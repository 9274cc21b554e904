import { readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import type { Usage } from '../../../shared/domain/run.ts';
import { crashed } from './failure.ts';
import { parseAs } from './reply.ts';
import type { RunSpec, Runner } from './runner.ts';

const MAX_REPORT_BYTES = 65_536;

const tokens = z.int().min(0);
const reportSchema = z.object({
  inputTokens: tokens.default(0),
  outputTokens: tokens.default(0),
  tokens: tokens.optional(),
  dollars: z.number().min(0).optional(),
});

const usageFile = (spec: RunSpec): string => join(spec.scratch, 'usage.json');

function reportedUsage(file: string): Usage | undefined {
  try {
    // Reading a pipe or a huge file here would stall every other run of the worker.
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > MAX_REPORT_BYTES) return undefined;
    const report = parseAs(reportSchema, readFileSync(file, 'utf8'));
    return report && { ...report, tokens: report.tokens ?? report.inputTokens + report.outputTokens };
  } catch {
    return undefined;
  }
}

/** Any program: the prompt is its stdin, its stdout is the reply, and its exit status is the verdict. */
export const command: Runner = {
  launch: (spec) => ({
    command: [...(spec.agent.command ?? []), ...spec.agent.args],
    env: { ROUSE_USAGE_FILE: usageFile(spec) },
  }),

  read: (exit, spec) => ({
    text: exit.stdout.trim(),
    usage: reportedUsage(usageFile(spec)),
    failure: exit.status === 0 ? undefined : crashed(basename(spec.agent.command?.[0] ?? 'command'), exit),
  }),
};
