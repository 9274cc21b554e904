// An HWLAB session is a run that waits, between its creation and its start, for any of the HWLAB workers.
import { z } from 'zod';
import { MAX_TEXT_BYTES } from '../../domain/limits.ts';
import { title } from '../../domain/schemas/beads.ts';
import { name, upTo } from '../../domain/schemas/common.ts';
import { run, session, skills } from '../../domain/schemas/runs.ts';
import { byRun, NO_AGENT, nothing, SERVICES, type Operation } from '../operation.ts';

export const SESSION_OPERATIONS = {
  /** A session that has no bead. */
  createSession: {
    callers: NO_AGENT,
    safeToRepeat: false,
    input: z.strictObject({
      ...session.shape,
      id: name.optional(),
      goal: title,
      prompt: upTo(MAX_TEXT_BYTES),
    }),
    output: run,
  },
  /** Of workers that race for a session, one wins. */
  startSession: {
    callers: SERVICES,
    safeToRepeat: false,
    input: byRun.extend({ worker: name, skills }),
    output: run,
  },
  waitingSessions: { callers: SERVICES, safeToRepeat: true, input: nothing, output: z.array(z.string()) },
} satisfies Record<string, Operation>;
