import { readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { decodeText } from '../../../shared/support/read-text.ts';
import { crashed } from './failure.ts';
import type { Tally } from './meter.ts';
import { parseAs } from './reply.ts';
import type { RunSpec, Runner } from './runner.ts';

const MAX_REPORT_BYTES = 65_536;
const POLL_MS = 200;

/** A field that is not valid is left out, and the others still count. */
const amount = z.number().min(0).max(Number.MAX_SAFE_INTEGER).optional().catch(undefined);
const reportSchema = z.object({ inputTokens: amount, outputTokens: amount, tokens: amount, dollars: amount });

const usageFile = (spec: RunSpec): string => join(spec.scratch, 'usage.json');

/** Undefined if there is no report, or the program is halfway through writing it. */
function reportedUsage(file: string): Tally | undefined {
  try {
    // Reading a pipe or a huge file here would stall every other run of the worker.
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > MAX_REPORT_BYTES) return undefined;
    const report = parseAs(reportSchema, decodeText(readFileSync(file), file));
    if (!report) return undefined;
    const { inputTokens: input = 0, outputTokens: output = 0, tokens = 0, dollars } = report;
    return { input, output, cacheRead: tokens - input - output, dollars };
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

  open({ meter }, spec) {
    const count = (): void => {
      const tally = reportedUsage(usageFile(spec));
      if (tally) meter.count('report', tally);
    };
    const timer = setInterval(count, POLL_MS).unref();
    return {
      end(exit) {
        clearInterval(timer);
        count();
        const name = basename(spec.agent.command?.[0] ?? 'command');
        return {
          text: exit.stdout.trim(),
          reply: exit.stdout,
          failure: exit.status === 0 ? undefined : crashed(name, exit),
        };
      },
    };
  },
};
