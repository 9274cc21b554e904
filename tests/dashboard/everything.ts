import { shop } from '../landing/shop.ts';
import { script } from '../support/project.ts';

const SPEND = `echo '{"tokens": 48200, "dollars": 0.42}' > "$ROUSE_USAGE_FILE"`;
const AGENT = `${SPEND}; echo "Reading the code for: $name"; case "$id" in
  *-running) echo 'Migrating 0x7f rows -> orders'; sleep 600;;
  *-asking) rouse ask $id 'Should refunds go back to the card, or become credit?'; rouse ask $id 'May I add a table?';;
  *-parked) echo BROKEN > totals.txt;;
  *-review) echo 'exit 0' >> check.sh; sed -i s/start/begin/ shared.txt;;
  *) echo work > "$id.txt";;
esac`;

const TITLES = {
  done: 'Choose a database',
  running: 'Migrate the orders table',
  asking: 'Handle refunds',
  parked: 'Round the totals to whole cents',
  review: 'Speed up the check',
  blocked: 'Stream the CSV export instead of buffering it',
  unrouted: 'Draw the icons',
  paused: 'Document the API',
};

/** A project that comes to have a bead in every state. Each id names its state, as in `shop-parked`. */
export function everything() {
  const { project, entry } = shop();
  const budget = { perRun: { dollars: 10 }, perDay: { runs: 100, dollars: 100 } };
  project.setMap({
    dev: entry(AGENT, { concurrency: 4, maxAttempts: 1, verifyRetries: 0, budget }),
    docs: script('true'),
  });
  const MORE: Record<string, object> = {
    blocked: {
      dependsOn: ['shop-running', 'shop-asking'],
      acceptance_criteria: 'A million rows fit in 100 MB.',
    },
    unrouted: { labels: ['desing'] },
    paused: { labels: ['docs'] },
    running: { dependsOn: ['shop-done'], priority: 0, description: 'Keep the old ids.' },
  };
  const seed = () =>
    project.seed(
      Object.entries(TITLES).map(([state, title]) => ({
        id: `shop-${state}`,
        title,
        labels: ['dev'],
        ...MORE[state],
      })),
    );
  return { project, seed };
}

export const WHY_CODES = {
  done: 'closed',
  running: 'running',
  asking: 'waiting',
  parked: 'parked',
  review: 'review',
};

export const PAGES = [
  '/',
  '/inbox',
  '/beads',
  '/graph',
  '/plan',
  '/runs',
  '/beads/shop-asking',
  '/beads/shop-parked',
  '/review/shop-review',
];
