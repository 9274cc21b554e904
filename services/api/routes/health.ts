import { z } from 'zod';
import { messageOf } from '../../../shared/support/errors.ts';
import { oneLine } from '../../../shared/support/text.ts';
import type { Reader } from '../reader.ts';
import { readiness } from '../schemas/fleet.ts';
import type { Routes } from './routes.ts';

const config = { access: 'public' } as const;
const open = { tags: ['Health'], security: [] };

async function checkLedger(reader: Reader): Promise<void> {
  const { ledger, quiet } = reader.snapshot().status;
  const { holder, error, kind, syncedAt = '' } = ledger;
  if (!holder) throw new Error('No ledger service is running.');
  if (error) throw new Error(`The ${kind} ledger is failing: ${oneLine(error, 300)}`);
  if (!Date.parse(syncedAt)) throw new Error('The ledger has not been read yet.');
  if (quiet.includes('watcher')) throw new Error('No watcher is answering, so no new work starts.');
}

export const healthRoutes: Routes = async (app, { reader, queues }) => {
  app.get(
    '/healthz',
    {
      config,
      schema: { ...open, summary: 'The API is alive', response: { 200: z.object({ ok: z.boolean() }) } },
    },
    () => ({ ok: true }),
  );

  app.get(
    '/readyz',
    {
      config,
      schema: {
        ...open,
        summary: 'Redis, the ledger and the watcher work',
        response: { 200: readiness, 503: readiness },
      },
    },
    async (_, reply) => {
      const checks = await Promise.allSettled([queues.ping(), checkLedger(reader)]);
      const problems = checks.flatMap((check) =>
        check.status === 'rejected' ? messageOf(check.reason) : [],
      );
      return reply.code(problems.length > 0 ? 503 : 200).send({ ready: problems.length === 0, problems });
    },
  );
};
