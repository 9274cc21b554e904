import type { FastifyRequest } from 'fastify';
import type { Planned } from '../../../shared/domain/schemas/beads.ts';
import { nextRunOf } from '../../../shared/reports/money.ts';
import { planVersion } from '../../../shared/reports/versions.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { sha256 } from '../../../shared/support/ids.ts';
import { lineIn } from '../../../shared/support/line-error.ts';
import { unique } from '../../../shared/support/lists.ts';
import { cardOf } from '../cards.ts';
import { ProblemError } from '../errors.ts';
import { pastedPlan, plan, planToApply, type PastedPlan, type Plan } from '../schemas/plans.ts';
import { fateOf, notesOf, shownIds } from '../shown-plan.ts';
import { answers, type Routes } from './routes.ts';

const tags = ['Plans'];

export const planRoutes: Routes = async (app, { reader, liveMap, client, parsePlan }) => {
  function describe(name: string, planned: Planned[], dryRun: boolean): Plan {
    const { store } = reader;
    const shown = shownIds(planned, dryRun);
    return {
      name,
      version: planVersion(planned),
      notes: notesOf(planned),
      beads: planned.map((each) => {
        const { line, title, labels, priority = 2 } = each.item;
        const nextRun = nextRunOf(liveMap.current, { labels });
        return {
          id: shown(each.id),
          line,
          title,
          labels,
          priority,
          fate: fateOf(each),
          differs: each.differs,
          nextRun,
        };
      }),
      edges: planned.flatMap(({ id, dependsOn }) =>
        dependsOn.map((other) => ({ id: shown(id), dependsOn: shown(other) })),
      ),
      outside: unique(planned.flatMap(({ item }) => item.dependsOnBeads))
        .flatMap((id) => store.view.standing(id) ?? [])
        .map((standing) => cardOf(store, liveMap.current, standing)),
    };
  }

  async function submit(
    request: FastifyRequest,
    {
      text,
      name = `Pasted plan ${sha256(text.trim()).slice(0, 8)}`,
      expected,
    }: PastedPlan & { expected?: string },
    dryRun: boolean,
  ): Promise<Plan> {
    try {
      const items = parsePlan(text, name);
      return describe(name, await client(request).plan({ name, items, dryRun, expected }), dryRun);
    } catch (error) {
      if (!(error instanceof RouseError)) throw error;
      throw new ProblemError({ code: error.code, message: error.message, line: lineIn(error, name) });
    }
  }

  const response = answers(plan);
  app.post(
    '/api/plan/preview',
    {
      schema: {
        tags,
        summary: 'The beads and edges that a Markdown plan would give',
        body: pastedPlan,
        response,
      },
    },
    (request) => submit(request, request.body, true),
  );
  app.post(
    '/api/plan',
    {
      schema: { tags, summary: 'Turn a Markdown plan into beads: all, or none', body: planToApply, response },
    },
    (request) => submit(request, request.body, false),
  );
};
