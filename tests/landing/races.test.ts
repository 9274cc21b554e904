// Orders of events that real processes meet only by chance, played one step at a time.
import { watch } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { concludeSubmission } from '../../services/ledger/landing/change-queue.ts';
import { finishBatch, settleSealedRuns } from '../../services/ledger/scheduling/finish.ts';
import { localTransport } from '../../services/ledger/transports/local.ts';
import { openWritableStore } from '../../services/ledger/writable-store.ts';
import { fetchInto } from '../../services/worker/git/fetch.ts';
import { Git } from '../../services/worker/git/git.ts';
import { Workspace } from '../../services/worker/workspace/workspace.ts';
import { loadAgentMap } from '../../shared/config/map-file.ts';
import { createClient, SERVICE_CALLER } from '../../shared/protocol/client.ts';
import { createProject, script } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { shop } from './shop.ts';

const commit = (digit: number) => String(digit).repeat(40);
const [TIP, WORK, LANDED, REVERTED] = [commit(1), commit(2), commit(3), commit(4)];

/** The test plays the worker, so there is no repository. */
async function openQueue() {
  const project = createProject();
  const mapFile = project.setMap({ dev: script('true', { repo: '..', merge: 'rouse/integration' }) });
  const agentMap = loadAgentMap(mapFile);
  const paths = { stateDir: project.stateDir, mapFile };
  const store = await openWritableStore(paths, { create: true, agentMap: async () => agentMap });
  onTestFinished(() => store.close());
  const transport = localTransport(store, pino({ level: 'silent' }));
  const [person, worker] = [
    createClient(transport, { actor: 'ann' }),
    createClient(transport, SERVICE_CALLER),
  ];
  const claim = (runId: string, beadId: string) =>
    worker.startRun({ runId, beadId, role: 'dev', worker: 'w' });

  /** A new bead whose agent has asked to close. */
  async function worked(runId: string, isPushed = true) {
    const { id } = await person.add({ title: runId, labels: ['dev'] });
    await claim(runId, id);
    await worker.recordAgentExit({ runId, closeReason: 'Done' });
    await worker.recordWork({
      runId,
      work: { commit: WORK, base: TIP, changed: true, files: isPushed ? ['a'] : undefined },
    });
    return id;
  }

  /** Takes a submission as far as the order to move the branch. Returns what reports that it has moved. */
  async function pass(runId: string, onto: string, top: string) {
    const jobId = `job_${runId}`;
    await worker.startLandingJob({ jobId, role: 'dev' });
    const { land } = await worker.reportLandingJob({
      jobId,
      report: {
        survey: { tip: onto },
        onto,
        placements: [[runId, { kind: 'stacked', commit: top }]],
        check: { commit: top, passed: true, output: '' },
      },
    });
    expect(land).toBe(true);
    return () => worker.finishLanding({ jobId, landed: true, survey: { tip: top } });
  }
  return { store, agentMap, person, worker, claim, worked, pass };
}

test('work that leaves the queue while its submission is being settled still reopens its bead', async () => {
  const { store, agentMap, worked } = await openQueue();
  const [, id] = [await worked('run_other'), await worked('run_submitted')];
  const update = store.ledger.update.bind(store.ledger);
  vi.spyOn(store.ledger, 'update').mockImplementationOnce((...args) => {
    concludeSubmission(store, agentMap, 'run_submitted', { kind: 'returned', reason: 'It conflicts.' });
    return update(...args);
  });
  await store.writer.exclusive(() =>
    finishBatch(store, [
      { runId: 'run_other', ending: { kind: 'interrupted' } },
      { runId: 'run_submitted', ending: { kind: 'finished' } },
    ]),
  );
  await settleSealedRuns(store);
  expect([store.runs.get('run_submitted')?.outcome, store.view.bead(id)?.status]).toEqual([
    'returned',
    'open',
  ]);
});

test('a bead that is reopened while its revert moves the branch starts only after that', async () => {
  const { store, person, worker, claim, worked, pass } = await openQueue();
  const id = await worked('run_first');
  await worker.finishRun({ runId: 'run_first', ending: { kind: 'finished' } });
  await (
    await pass('run_first', TIP, LANDED)
  )();
  const finishRevert = await pass((await person.revert({ id })).runId, LANDED, REVERTED);
  await expect(person.reopen({ id })).rejects.toThrow('has not ended yet');
  // Plain bd does not ask.
  await store.writer.exclusive(() => store.ledger.update([id], { status: 'open', assignee: '' }, 'ann'));
  expect(await claim('run_early', id)).toHaveProperty('refused');
  await finishRevert();
  expect(await claim('run_later', id)).toMatchObject({ runId: 'run_later' });
});

test.each([
  ['during setup spends no attempt', [], 'interrupted'],
  ['once its agent has its prompt spends one', [{ name: 'prompt.md', base64: '' }], 'failed'],
])('a worker that falls silent %s', async (_, uploads, outcome) => {
  const { store, person, worker, claim } = await openQueue();
  const { id } = await person.add({ title: 'Work', labels: ['dev'] });
  await claim('run_lost', id);
  await worker.appendToRun({ runId: 'run_lost', sequence: 1, events: [], output: 'Installing\n', uploads });
  const [ended] = await store.writer.exclusive(() => finishBatch(store, [{ runId: 'run_lost' }]));
  expect([ended?.outcome, store.progress.get(id).attempts]).toEqual([outcome, uploads.length]);
});

test('the reason for which work was sent back outlasts a run that is lost', async () => {
  const { person, worker, claim, worked } = await openQueue();
  const id = await worked('run_first');
  await worker.finishRun({ runId: 'run_first', ending: { kind: 'finished' } });
  await person.reject({ id, text: 'Keep the old flag' });
  await claim('run_lost', id);
  await worker.finishRun({ runId: 'run_lost', ending: { kind: 'lost' } });
  expect(await claim('run_next', id)).toMatchObject({
    task: { briefing: { lastFailure: expect.stringContaining('Keep the old flag') } },
  });
});

test('work that is salvaged just after a job has missed it is looked for again', async () => {
  const { worker, worked } = await openQueue();
  const runId = 'run_unpushed';
  await worked(runId, false);
  await worker.finishRun({ runId, ending: { kind: 'finished' } });
  await worker.startLandingJob({ jobId: 'job_early', role: 'dev' });
  await worker.cleanRun({ runId });
  await worker.reportLandingJob({
    jobId: 'job_early',
    report: { survey: { tip: TIP }, onto: TIP, placements: [[runId, { kind: 'missing' }]] },
  });
  expect(await worker.startLandingJob({ jobId: 'job_next', role: 'dev' })).toMatchObject({
    changes: [{ runId }],
  });
});

test("a fetch succeeds although another worker's push is noted in the store meanwhile", async () => {
  const { project, user } = shop();
  const store = join(project.base, 'store');
  user(
    `git commit -qm Second --allow-empty; git clone -q --bare . '${store}'; git commit -qm Third --allow-empty`,
  );
  // The remote runs this hook after the fetch has read the store's refs, and before it writes them.
  const hook = project.write(
    '../hook',
    `#!/bin/sh\ngit --git-dir='${store}' update-ref refs/heads/main main^\nexec "$@"\n`,
    0o755,
  );
  user(`git config --global uploadpack.packObjectsHook '${hook}'`);
  const git = Git.in(store, { HOME: project.base });
  await fetchInto(git, project.dir, ['+main:main']);
  expect(await git.text(['log', '-1', '--format=%s', 'main'])).toBe('Third');
});

test('a workspace that is being removed is not taken for an abandoned one', async () => {
  const { project } = shop();
  const agent = loadAgentMap(join(project.dir, 'agents/agent-map.json')).firstAgent('dev')!;
  const workDir = join(project.base, 'work');
  const workspace = Workspace.create(workDir, agent, { runId: 'run_ended', beadId: 'beads-1' });
  onTestFinished(() => workspace.leave());
  const watcher = watch(workspace.root);
  onTestFinished(() => watcher.close());
  const removed = new Set();
  watcher.on('change', (event, name) => event === 'rename' && removed.add(name));
  await workspace.remove();
  await until(() => removed.has('lock') && removed.has('run.json'));
  // Whoever finds the tag without the lock file can make and take a new lock.
  expect([...removed].filter((name) => name !== 'run_ended').slice(-2)).toEqual(['run.json', 'lock']);
});
