import '@mantine/charts/styles.css';
import { BarChart } from '@mantine/charts';
import { SegmentedControl, SimpleGrid, Text } from '@mantine/core';
import { ChartColumn, Coins } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { dollarsText } from '../../../../shared/domain/spend.ts';
import type { Activity } from '../../schemas/fleet.ts';
import { withQuery } from '../client/http.ts';
import { useApi } from '../client/queries.ts';
import { OUTCOMES } from '../parts/badges.tsx';
import { cost, counted, duration, short, sum } from '../parts/format.ts';
import { Section } from '../parts/layout.tsx';
import { Empty, Loaded } from '../parts/states.tsx';

type Row = Activity['items'][number];

const RANGES = {
  Hour: { minutes: 60, bucketMinutes: 1 },
  Day: { minutes: 1440, bucketMinutes: 30 },
  Week: { minutes: 10_080, bucketMinutes: 180 },
};
type Range = keyof typeof RANGES;

const ROLE_COLORS = ['indigo', 'cyan', 'grape', 'lime', 'pink', 'yellow', 'blue', 'orange'];

interface BarsProps {
  rows: Row[];
  range: Range;
  series: { label: string; color: string; has: (row: Row) => boolean }[];
  measure: 'runs' | 'tokens' | 'dollars';
}

function Bars({ rows, range, series, measure }: BarsProps): ReactNode {
  const { minutes, bucketMinutes } = RANGES[range];
  const step = bucketMinutes * 60_000;
  const last = Math.max(Math.floor(Date.now() / step) * step, rows.at(-1)?.at ?? 0);
  const clock = new Intl.DateTimeFormat([], {
    hour: 'numeric',
    minute: '2-digit',
    weekday: range === 'Week' ? 'short' : undefined,
  });
  const shown = series.filter(({ has }) => rows.some((row) => has(row) && row[measure] > 0));
  const data = Array.from({ length: minutes / bucketMinutes + 1 }, (_, index) => {
    const at = last - minutes * 60_000 + index * step;
    const bucket = rows.filter((row) => row.at === at);
    const values = shown.map(
      ({ has }, n) => [`s${n}`, sum(bucket.filter(has), (row) => row[measure])] as const,
    );
    return { at: clock.format(at), ...Object.fromEntries(values) };
  });
  return (
    <BarChart
      h={190}
      type="stacked"
      data={data}
      dataKey="at"
      series={shown.map(({ label, color }, n) => ({ name: `s${n}`, label, color: `${color}.5` }))}
      valueFormatter={measure === 'dollars' ? dollarsText : short}
      tickLine="none"
      withLegend
      legendProps={{ verticalAlign: 'bottom' }}
      xAxisProps={{ minTickGap: 48 }}
      yAxisProps={{ width: 48, interval: 0, allowDecimals: measure === 'dollars' }}
      barChartProps={{ barCategoryGap: 1, margin: { top: 8 } }}
    />
  );
}

function Throughput({ rows, range }: Pick<BarsProps, 'rows' | 'range'>): ReactNode {
  const runs = sum(rows, (row) => row.runs);
  if (runs === 0)
    return <Empty icon={ChartColumn} title={`No run ended in the last ${range.toLowerCase()}`} />;
  const series = Object.entries(OUTCOMES).map(([outcome, look]) => ({
    ...look,
    has: (row: Row) => row.outcome === outcome,
  }));
  const mean = (field: 'waitMs' | 'runMs'): string => duration(sum(rows, (row) => row[field]) / runs);
  return (
    <>
      <Text size="xs" c="dimmed" mb="sm">
        {counted(runs, 'run')}, which on average waited {mean('waitMs')} and took {mean('runMs')}
      </Text>
      <Bars rows={rows} range={range} series={series} measure="runs" />
    </>
  );
}

function Spend({ rows, range, measure }: Omit<BarsProps, 'series'>): ReactNode {
  const total = {
    dollars: sum(rows, (row) => row.dollars),
    unpriced: sum(rows, (row) => row.unpriced),
    estimated: sum(rows, (row) => row.estimated),
  };
  if (sum(rows, (row) => row[measure]) === 0) {
    const title =
      total.unpriced > 0
        ? 'The agents gave no price'
        : `No ${measure} spent in the last ${range.toLowerCase()}`;
    return <Empty icon={Coins} title={title} />;
  }
  const series = [...new Set(rows.map(({ role }) => role))].sort().map((role, index) => ({
    label: role,
    color: ROLE_COLORS[index % ROLE_COLORS.length] ?? 'gray',
    has: (row: Row) => row.role === role,
  }));
  return (
    <>
      <Text size="xs" c="dimmed" mb="sm">
        {short(sum(rows, (row) => row.tokens))} tokens, cost {cost(total)}
        {total.unpriced > 0 && ` (${counted(total.unpriced, 'run')} gave no price)`}
      </Text>
      <Bars rows={rows} range={range} series={series} measure={measure} />
    </>
  );
}

const MEASURES = [
  { value: 'tokens', label: 'Tokens' },
  { value: 'dollars', label: 'Dollars' },
] as const;

export default function Charts(): ReactNode {
  const [range, setRange] = useState<Range>('Hour');
  const [measure, setMeasure] = useState<BarsProps['measure']>('tokens');
  const activity = useApi<Activity>(withQuery('/api/activity', RANGES[range]));
  const ranges = Object.keys(RANGES) as Range[];
  return (
    <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="md">
      <Section
        title="Throughput"
        aside={
          <SegmentedControl size="xs" aria-label="Period" data={ranges} value={range} onChange={setRange} />
        }
      >
        <Loaded query={activity}>{({ items }) => <Throughput rows={items} range={range} />}</Loaded>
      </Section>
      <Section
        title="Spend"
        aside={
          <SegmentedControl
            size="xs"
            aria-label="Measure"
            data={[...MEASURES]}
            value={measure}
            onChange={setMeasure}
          />
        }
      >
        <Loaded query={activity}>
          {({ items }) => <Spend rows={items} range={range} measure={measure} />}
        </Loaded>
      </Section>
    </SimpleGrid>
  );
}
