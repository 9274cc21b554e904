import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { startUp } from '../api/client.ts';
import { MERGE, shop } from '../landing/shop.ts';
import { createProject, onBothLedgers, script } from '../support/project.ts';

const FLAKY_ONCE = 'test -e "$HOME/failed" || { touch "$HOME/failed"; exit 1; }';
const NIGHT = `case $name in
  priced) echo '{"tokens": 1000, "dollars": 0.25}' > "$ROUSE_USAGE_FILE"; printf 'one\\n++two\\n' > priced.txt; : > shared.txt;;
  unpriced) until git -C "$HOME/project" cat-file -e ${MERGE}:priced.txt; do sleep 0.2; done
    echo '{"tokens": 500}' > "$ROUSE_USAGE_FILE"; echo work > unpriced.txt;;
  fails) echo '{"dollars": 0.5}' > "$ROUSE_USAGE_FILE"; exit 3;;
  asks) rouse ask "$id" "Which port?";;
esac`;

test("a night's report agrees with the runs and with git, in each of its forms", async () => {
  const { project, add, drain, user, inCheck } = shop(NIGHT, { maxAttempts: 2, batch: 1 });
  inCheck(`test ! -e unpriced.txt || ${FLAKY_ONCE}`);
  await add('priced', 'unpriced', 'fails', 'asks');
  await drain();

  const report = await project.json(['report']);
  const runs: { usage?: { dollars?: number } }[] = await project.json(['runs']);
  expect(report.spend).toMatchObject({
    runs: runs.length,
    dollars: runs.reduce((sum, { usage }) => sum + (usage?.dollars ?? 0), 0),
  });
  const text = await project.ok(['report']);
  for (const line of [
    'Used 1,500 tokens, at least $1.25. The cost of 1 run is unknown.',
    'beads-priced\tclosed\t2 files +2 -1\t1 run\t$0.25\tpriced\n',
    'beads-unpriced\tclosed\t1 file +1 -0\t1 run\tunknown\tunpriced\n',
    'beads-fails\tparked\t\t2 runs\t$1.00\tfails\n',
    `Not yet in main\n${MERGE} has 2 commits to merge:\nbeads-unpriced unpriced\nbeads-priced priced\n`,
    `the check failed and then passed, on beads-unpriced, ${MERGE}.`,
    'beads-asks asks: Asks: Which port? Next: rouse answer beads-asks',
    'beads-fails fails: Parked.',
  ])
    expect(text).toContain(line);
  expect(await project.ok(['report', '-n', '1'])).toMatch(/4 beads, 5 runs[^]*and 3 more/);

  const api = await startUp(project);
  const served = await api.get(`/api/report?since=${report.since}`);
  for (const part of ['spend', 'outcomes', 'beads', 'flaky', 'inbox'])
    expect(served[part]).toEqual(report[part]);
  expect(served.branches[0].beads).toEqual(report.branches[0].beads);
  expect(await api.send('/api/report?since=soon')).toMatchObject({ status: 400 });
  await api.up.stop();

  user(`git merge -q ${MERGE}`);
  await project.ok(['prune', '--older-than', '0']);
  const later = await project.ok(['report']);
  expect(later).toContain('beads-priced\tclosed\tpruned\t1 run\t$0.25');
  expect(later).not.toContain('Not yet in');
});

test('a title stays text in Markdown and in a terminal', async () => {
  const title =
    '[a](http://example.invalid) <img src=x> | `b` **c** www.example.invalid a@example.invalid &amp; \\| ~~d~~';
  const project = createProject('embedded', { dev: script('true', { closeOnSuccess: true }) });
  const ids = await project.seed(
    [title, '\u001b[2Jone\n# two\u202e'].map((each) => ({ title: each, labels: ['dev'] })),
  );
  for (const id of ids) await project.ok(['dispatch'], { input: `WAKE dev ${id}` });

  const markdown = await project.ok(['report', '--markdown']);
  const tokens = new MarkdownIt({ html: true, linkify: true }).parse(markdown, {});
  const spans = tokens.flatMap(({ children }) => children ?? []);
  expect(new Set(spans.map(({ type }) => type))).toEqual(new Set(['text']));
  expect(spans.map(({ content }) => content)).toContain(title);
  expect(tokens.filter(({ type }) => type === 'td_open')).toHaveLength(12);
  expect(await project.ok(['report'])).toContain('\\u001b[2Jone # two\\u202e');
});

onBothLedgers('the report', (kind) => {
  test('has a check that was flaky within a run', async () => {
    const project = createProject(kind, {
      dev: script('true', { closeOnSuccess: true, verify: ['sh', '-c', FLAKY_ONCE] }),
    });
    const [id = ''] = await project.seed([{ title: 'Work', labels: ['dev'] }]);
    expect(await project.ok(['report'])).toContain('Nothing has run.');
    await project.ok(['dispatch'], { input: `WAKE dev ${id}` });
    expect(await project.json(['report', '--since', '1h'])).toMatchObject({
      beads: [{ beadId: id, title: 'Work', state: 'closed' }],
      flaky: [{ beadIds: [id] }],
    });
  });
});
