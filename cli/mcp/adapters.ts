// The operations that an assistant, like a command, takes in another form than the ledger service's own.
import { z } from 'zod';
import { planRows } from '../../services/api/shown-plan.ts';
import { eventText } from '../../services/ledger/scheduling/transcript-text.ts';
import { name } from '../../shared/domain/schemas/common.ts';
import { CATALOG, type OperationName } from '../../shared/protocol/catalog.ts';
import type { Client } from '../../shared/protocol/client.ts';
import { RouseError } from '../../shared/support/errors.ts';
import { parsePlan } from '../formats/plan.ts';
import { withPresentDistance } from '../output/landing.ts';
import { readReport } from '../report.ts';

interface Adapter {
  input: z.ZodObject;
  call(client: Client, input: Record<string, unknown>): Promise<unknown>;
}

function adapter<Input extends z.ZodObject>(
  input: Input,
  call: (client: Client, input: z.output<Input>) => Promise<unknown>,
): Adapter {
  return { input, call };
}

const plan = adapter(
  z.strictObject({
    name: name
      .min(1)
      .describe(
        `Its file's path in the project, or any name. Sent again under this name, it adds only new items`,
      ),
    markdown: z.string(),
    dryRun: z.boolean().optional().describe('Give the graph, and change nothing'),
  }),
  async (client, { name: source, markdown, dryRun }) => {
    // A path such as specs/shop/tasks.md says how the plan is read, and leads its agents to the documents beside it.
    const items = parsePlan(markdown, source, /\.md$/i.test(source) ? source : undefined);
    const planned = await client.plan({ name: source, items, dryRun });
    return planRows(planned, dryRun).map((row, index) => ({
      ...row,
      differs: planned[index]?.differs,
      notes: planned[index]?.item.notes,
    }));
  },
);

const transcript = adapter(
  CATALOG.transcript.input.omit({ runId: true }).extend({
    id: name.describe('A run, or a bead for its last run'),
    full: z.boolean().optional().describe(`Do not shorten tools' inputs and results`),
  }),
  async (client, { id, full, ...place }) => {
    const [run] = await client.runsOf({ id });
    if (!run) throw new RouseError('not_found', `${(await client.why({ id })).summary} It has had no run.`);
    const { events, ...page } = await client.transcript({ runId: run.id, ...place });
    const header = JSON.stringify({ runId: run.id, outcome: run.outcome, ...page });
    return `${header}\n${events.map((event) => eventText(event, full)).join('')}`;
  },
);

const status = adapter(CATALOG.status.input, async (client, input) => {
  const found = await client.status(input);
  return { ...found, landing: await Promise.all(found.landing.map(withPresentDistance)) };
});

export const ADAPTERS: Partial<Record<OperationName, Adapter>> = {
  plan,
  report: adapter(CATALOG.report.input, readReport),
  status,
  transcript,
};
