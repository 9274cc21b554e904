// Unites two copies of a ledger. Pure.
import { isDeepStrictEqual } from 'node:util';
import { STAMP, type Bead, type Comment, type Snapshot } from '../../../shared/domain/bead.ts';
import { unique } from '../../../shared/support/lists.ts';
import { SECOND } from '../../../shared/support/time.ts';

const CLAIMED = ['in_progress', 'hooked'];
const COUNTS = { dependency_count: undefined, dependent_count: undefined, comment_count: undefined };

const timeOf = (bead: Bead): number => Date.parse(bead.updated_at ?? bead.created_at);

function uniqueBy<T>(items: T[], keyOf: (item: T) => string): T[] | undefined {
  const first = new Map<string, T>();
  for (const item of items) first.getOrInsert(keyOf(item), item);
  return first.size > 0 ? [...first.values()] : undefined;
}

/** Nobody here can finish another copy's claim. */
function unclaimed(bead: Bead): Bead {
  if (!CLAIMED.includes(bead.status)) return bead;
  const { [STAMP.claim]: _stamp, ...metadata } = bead.metadata ?? {};
  const kept = Object.keys(metadata).length > 0 ? metadata : undefined;
  return { ...bead, status: 'open', assignee: undefined, started_at: undefined, metadata: kept };
}

function threadOf(ours: Comment[] = [], theirs: Comment[] = []): Comment[] | undefined {
  // bd keeps whole seconds.
  const keyOf = ({ author, text, created_at: at }: Comment): string =>
    `${author} ${Math.floor(Date.parse(at) / SECOND)} ${text}`;
  const known = new Set(ours.map(keyOf));
  const added = theirs.filter((comment) => !known.has(keyOf(comment)));
  const thread = [...ours, ...added].sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
  return thread.length > 0 ? thread : undefined;
}

/** The later edit gives the fields. A close wins, then a claim made here. Labels, links and comments add up. */
function united(ours: Bead, theirs: Bead): Bead {
  const later = timeOf(theirs) > timeOf(ours) ? theirs : ours;
  const standing =
    [ours, theirs].find(({ status }) => status === 'closed') ??
    (CLAIMED.includes(ours.status) ? ours : later);
  const { status, assignee, started_at, closed_at, close_reason } = standing;
  const labels = unique([...(ours.labels ?? []), ...(theirs.labels ?? [])]);
  const edges = [...(ours.dependencies ?? []), ...(theirs.dependencies ?? [])];
  return {
    ...later,
    ...{ status, assignee, started_at, closed_at, close_reason },
    metadata: (ours.metadata ?? theirs.metadata) && {
      ...theirs.metadata,
      ...ours.metadata,
      ...later.metadata,
    },
    labels: labels.length > 0 ? labels : undefined,
    dependencies: uniqueBy(edges, (edge) => edge.depends_on_id),
    comments: threadOf(ours.comments, theirs.comments),
  };
}

function differ(a: Bead, b: Bead): boolean {
  const plain = (bead: Bead): unknown => JSON.parse(JSON.stringify({ ...bead, ...COUNTS }));
  return !isDeepStrictEqual(plain(a), plain(b));
}

/** What `ours` must take in to hold all of both copies. A memory that both have stays as it is here. */
export function unite(
  ours: Snapshot,
  theirs: Snapshot,
): { added: Bead[]; changed: Bead[] } & Pick<Snapshot, 'memories'> {
  const known = new Map(ours.beads.map((bead) => [bead.id, bead]));
  const keys = new Set(ours.memories.map(({ key }) => key));
  const [added, changed]: [Bead[], Bead[]] = [[], []];
  for (const bead of theirs.beads.map(unclaimed)) {
    const own = known.get(bead.id);
    const both = own && united(own, bead);
    if (!both) added.push(bead);
    else if (differ(own, both)) changed.push(both);
  }
  return { added, changed, memories: theirs.memories.filter(({ key }) => !keys.has(key)) };
}

/** The beads of an import that would undo nothing here, each with the comments that it has here too. */
export function withoutStale(beads: Bead[], here: (id: string) => Bead | undefined): Bead[] {
  return beads.flatMap((bead) => {
    const own = here(bead.id);
    if (!own) return bead;
    return bead.updated_at && timeOf(own) > timeOf(bead)
      ? []
      : { ...bead, comments: threadOf(own.comments, bead.comments) };
  });
}
