import { expect, test } from 'vitest';
import type { SeedBead } from '../support/bd.ts';
import { processesUnder } from '../support/processes.ts';
import { createProject, onBothLedgers } from '../support/project.ts';
import { sized } from '../support/size.ts';
import { loggingAgents } from './agents.ts';

const many = (count: number, name: string, fields: (index: number) => SeedBead): SeedBead[] =>
  Array.from({ length: count }, (_, index) => ({ id: `beads-${name}${index}`, ...fields(index) }));

onBothLedgers('rouse drain', (kind) => {
  test('does each workable bead of many once, under the right actor, blockers first', async () => {
    const project = createProject(kind);
    const agents = loggingAgents(project);
    const dev = agents.entry({ agentId: 'dev', actor: 'dev-agent', concurrency: 16 });
    project.setMap({
      dev,
      'dev-backend': { ...dev, actor: 'backend-agent' },
      qa: agents.entry({ concurrency: 16 }),
      'eng-mgr': agents.entry({ concurrency: 8 }),
    });
    const share = kind === 'bd' ? sized(1, 5) : 5;
    const workable = [
      ...many(20 * share, 'dev', () => ({ labels: ['dev'] })),
      ...many(12 * share, 'qa', () => ({ labels: ['qa'] })),
      ...many(6 * share, 'bare', () => ({})),
      ...many(4 * share, 'both', () => ({ labels: ['dev', 'qa'] })),
      ...many(4 * share, 'back', () => ({ labels: ['backend', 'dev'] })),
      ...many(share, 'given', () => ({ labels: ['dev'], assignee: 'qa-agent' })),
      ...many(10 * share, 'chain', (index) => ({
        labels: [index % 2 ? 'qa' : 'dev'],
        priority: 4 - (index % 5),
        dependsOn: index % 5 ? [`beads-chain${index - 1}`] : [],
      })),
      ...many(11, 'child', () => ({ labels: ['dev'], parent: 'beads-epic' })),
    ];
    const untouched = [
      { id: 'beads-epic', issue_type: 'epic', labels: ['dev'], status: 'open' },
      { id: 'beads-claimed', labels: ['dev'], status: 'in_progress', assignee: 'dev-agent' },
      { id: 'beads-assigned', labels: ['dev'], status: 'open', assignee: 'person' },
      { id: 'beads-unmapped', labels: ['design'], status: 'open' },
    ];
    await project.seed([...untouched, ...workable]);

    const { status, stdout, stderr } = await project.run(['drain', '--json']);
    expect(status, stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({ runs: { done: workable.length }, unrouted: 1 });
    expect(stderr.match(/No agent mapping for label 'design'/g)).toHaveLength(1);

    const order = agents.ids();
    expect(order.toSorted()).toEqual(workable.map(({ id }) => id).sort());
    const actors = {
      dev: /^dev/,
      qa: /^qa/,
      bare: /^eng-mgr/,
      both: /^(dev|qa)/,
      back: /^backend/,
      given: /^qa/,
      chain: /^(dev|qa)/,
      child: /^dev/,
    };
    const beads = await project.beads();
    for (const { id, actor } of agents.starts()) {
      expect(actor, id).toMatch(actors[id.replace(/^beads-|\d+$/g, '') as keyof typeof actors]);
      expect(beads.get(id)).toMatchObject({ status: 'closed', assignee: actor, close_reason: 'Done' });
    }
    for (const { id, dependsOn = [] } of workable) {
      for (const blocker of dependsOn) expect(order.indexOf(blocker)).toBeLessThan(order.indexOf(id!));
    }
    for (const { id, status, assignee } of untouched)
      expect([beads.get(id).status, beads.get(id).assignee]).toEqual([status, assignee]);
  });

  test("finds a role's only bead behind more than any bd lists by default", async () => {
    const others = kind === 'bd' ? sized(110, 500) : 500;
    const project = createProject(kind, { dev: { runner: 'sim', concurrency: 128 }, qa: { runner: 'sim' } });
    await project.seed([
      ...many(others, 'dev', () => ({ labels: ['dev'], priority: 0 })),
      { labels: ['qa'], priority: 4 },
    ]);
    await project.ok(['drain']);
    expect([...(await project.beads()).values()].filter(({ status }) => status === 'closed')).toHaveLength(
      others + 1,
    );
  });

  test('takes beads by priority, then age', async () => {
    const project = createProject(kind);
    const agents = loggingAgents(project);
    project.setMap({ dev: agents.entry({ concurrency: 1 }) });
    const ids = await project.seed([3, 1, 3, 0, 1].map((priority) => ({ priority, labels: ['dev'] })));
    await project.ok(['drain']);
    expect(agents.ids()).toEqual([3, 1, 4, 0, 2].map((index) => ids[index]));
  });

  test('counts attempts across restarts, then parks the bead and leaves it parked', async () => {
    const project = createProject(kind);
    const agents = loggingAgents(project);
    project.setMap({ dev: agents.entry({ backoffSeconds: 1 }, 'echo no compiler >&2; exit 3') });
    const [id] = await project.seed([{ labels: ['dev'] }]);
    const first = project.start(['up']);
    await expect.poll(() => first.stderr, { timeout: 60_000 }).toContain('as failed');
    await first.stop();

    const second = await project.run(['drain']);
    expect(second).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(`Parked ${id}: 3 attempts failed`),
    });
    expect((await project.run(['drain'])).status).toBe(0);
    expect(agents.ids()).toEqual([id, id, id]);
    const bead = (await project.beads()).get(id!);
    expect([bead.status, bead.assignee]).toEqual(['blocked', undefined]);
    expect(bead.comments).toMatchObject([{ text: expect.stringContaining('no compiler') }]);
  });
});

test('a timeout kills all that the agent started, even what ignores SIGTERM', async () => {
  const project = createProject();
  const stubborn = `sh -c 'trap "" TERM; while :; do sleep 1; done' & wait`;
  project.setMap({ dev: loggingAgents(project).entry({ timeoutSeconds: 1, maxAttempts: 1 }, stubborn) });
  await project.seed([{ labels: ['dev'] }]);
  expect((await project.run(['drain'])).stdout).toContain('timed out after 1 s');
  await expect.poll(() => processesUnder(project.base)).toEqual([]);
});
