import { Button, Paper, Select } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import type { Graph } from '../../schemas/graph.ts';
import { StartButtons } from '../beads/NoBeads.tsx';
import { useParam } from '../client/address.ts';
import { get, withQuery } from '../client/http.ts';
import { PARENT } from '../parts/badges.tsx';
import { count, counted } from '../parts/format.ts';
import { Page } from '../parts/layout.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { GraphView } from './GraphView.tsx';
import { parentsOf } from './order.ts';
import { tileOf, type Tile } from './tiles.tsx';

const MAX_BEADS = 1000;

/** When the graph was first shown. What closes after that stays in it, until the dashboard is loaded again. */
let since: string | undefined;

async function read(url: string): Promise<Graph> {
  const graph = await get<Graph>(since ? `${url}&since=${since}` : url);
  since ??= graph.since;
  return graph;
}

function omissions({ nodes, truncated, leftOut: { done, unfinished } }: Graph): string {
  const rest = [
    ...(unfinished > 0 ? [counted(unfinished, 'unfinished bead')] : []),
    ...(done > 0 ? [counted(done, 'finished bead')] : []),
  ].join(' and ');
  if (truncated)
    return `Left out: ${rest}. There is room for ${count(nodes.length)}; a bead's page leads to its own graph.`;
  return rest ? `Left out, as no part of this work: ${rest}.` : 'No bead is left out.';
}

function tilesOf({ nodes, edges }: Graph, around: string | null): Tile[] {
  const parents = new Set(parentsOf(edges).values());
  return nodes.map((bead) => ({
    ...tileOf(bead),
    ...(bead.state === 'ready' && parents.has(bead.id) && { look: PARENT }),
    isCurrent: bead.id === around,
  }));
}

function Parents({ graph, under }: { graph: Graph; under: string | null }): ReactNode {
  const [, navigate] = useLocation();
  const ids = new Set(parentsOf(graph.edges).values());
  const choices = graph.nodes
    .filter(({ id }) => ids.has(id))
    .map(({ id, title }) => ({ value: id, label: title }));
  if (choices.length === 0) return null;
  return (
    <Select
      size="xs"
      aria-label="Epic"
      placeholder="One epic"
      searchable
      limit={100}
      data={choices}
      value={under}
      onChange={(id) => navigate(withQuery('/graph', { under: id }))}
    />
  );
}

export function GraphPage(): ReactNode {
  const [around] = useParam('around');
  const [under] = useParam('under');
  const url = withQuery('/api/graph', { around, under, limit: MAX_BEADS });
  const query = useQuery({ queryKey: [url], queryFn: () => read(url) });
  const aside = (
    <>
      {query.data && <Parents graph={query.data} under={under} />}
      {(around ?? under) && (
        <Button component={Link} href="/graph" variant="default" size="xs">
          Show all current work
        </Button>
      )}
    </>
  );
  return (
    <Page title={under ? `Graph of ${under}` : around ? `Graph around ${around}` : 'Graph'} aside={aside}>
      <Loaded query={query}>
        {(graph) =>
          graph.nodes.length > 0 ? (
            <GraphView key={url} name={url} edges={graph.edges} tiles={tilesOf(graph, around)}>
              {omissions(graph)}
            </GraphView>
          ) : (
            <Paper>
              <Empty icon={Workflow} title="Nothing to draw" action={<StartButtons />}>
                Beads show here in the order in which they can be done.
              </Empty>
            </Paper>
          )
        }
      </Loaded>
    </Page>
  );
}
