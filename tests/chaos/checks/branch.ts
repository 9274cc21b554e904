// The promises about the merge branch, judged by replaying its reflog.
import { basename } from 'node:path';
import { fileOf, needsApproval } from '../graph.ts';
import type { Commit, History, Move } from '../history.ts';
import type { Expect, Observed } from '../observe.ts';

type Seen = Pick<Observed, 'history' | 'log' | 'beads' | 'seeds' | 'runs'>;

function isAncestor({ commits }: History, ancestor: string, commit: string): boolean {
  const found = new Set([commit]);
  for (const each of found) {
    if (each === ancestor) return true;
    for (const parent of commits.get(each)?.parents ?? []) found.add(parent);
  }
  return false;
}

/** The commits of beads and reverts that a move consists of, the oldest first. Empty for any other move. */
function stackOf({ commits }: History, { from, to }: Move): Commit[] {
  const stack: Commit[] = [];
  for (let id = to; id !== from; id = stack[0]!.parents[0]!) {
    const commit = commits.get(id);
    if (!commit?.bead && !commit?.reverts) return [];
    stack.unshift(commit);
  }
  return stack;
}

/** The beads whose own file a move changes, each with how. */
const beadsChanged = ({ changes }: Move) =>
  changes.flatMap(([status, path]) => (path.startsWith('work/') ? { status, id: basename(path) } : []));

export function checkBranch({ history, log, beads, seeds, runs }: Seen, expect: Expect) {
  const logged = (kind: string, field: 'id' | 'run' | 'detail') =>
    new Map(log.filter((entry) => entry.kind === kind).map((entry) => [entry[field], entry]));
  const [passed, approved] = [logged('passed', 'detail'), logged('approve', 'run')];
  const [personsMoves, deleted] = [logged('move', 'detail'), logged('delete', 'id')];
  const [reverts, rejects] = [logged('revert', 'id'), logged('reject', 'id')];
  const kinds = new Map(seeds.map(({ id, title }) => [id, title]));
  /** By bead: the run whose work the branch should hold, and when the person dropped its work. */
  const present = new Map<string, string | undefined>();
  const droppedAt = new Map<string, number>();
  const everLanded = new Set<string | undefined>();
  const [notesAdded, restoredNotes] = [new Set<string>(), logged('restore-note', 'detail')];

  function replayStack(move: Move, stack: Commit[]) {
    expect(passed.has(move.to), `landed unchecked: ${move.to}`);
    const ids = stack.map(({ bead, reverts }) => bead || reverts);
    for (const [, path] of move.changes) {
      const isOwn =
        path === 'shared.txt' || ids.some((id) => path.endsWith(id!) && !path.startsWith('broken/'));
      expect(isOwn, `landed a bad or foreign change: ${path} in ${move.to}`);
    }
    for (const { bead: id, reverts: reverted, run } of stack) {
      if (reverted) {
        expect(reverts.has(reverted) || rejects.has(reverted), `reverted unasked: ${reverted}`);
        present.delete(reverted);
        continue;
      }
      expect(!present.has(id!), `landed twice: ${id}`);
      // Work that is dropped between its landing and its close is still in the queue, and rightly lands again.
      const wasOpen = Date.parse(beads.get(id!)?.closed_at ?? '') + 1000 > (droppedAt.get(id!) ?? Infinity);
      expect(!everLanded.has(run) || wasOpen, `dropped work came back: ${id} in ${move.to}`);
      expect(!needsApproval(kinds.get(id!)) || approved.has(run!), `landed unapproved: ${run} of ${id}`);
      present.set(id!, run);
      everLanded.add(run);
    }
  }

  function replayFollow(move: Move) {
    const [tip, base = ''] = history.commits.get(move.to)?.parents ?? [];
    const isFollow = history.bases.has(move.to) || (tip === move.from && history.bases.has(base));
    expect(isFollow, `landed unchecked: ${move.to} is neither beads' work nor follows the base`);
    expect(isAncestor(history, move.from, move.to), `moved backwards: ${move.from} to ${move.to}`);
    for (const { status, id } of beadsChanged(move)) {
      if (status === 'D') expect(deleted.has(id), `following the base lost work: ${id} in ${move.to}`);
      else expect(false, `dropped work came back: ${id} in ${move.to}`);
    }
  }

  for (const move of history.moves) {
    const [byPerson, stack] = [personsMoves.get(`${move.from} ${move.to}`), stackOf(history, move)];
    if (byPerson) {
      for (const { id } of beadsChanged(move)) if (present.delete(id)) droppedAt.set(id, byPerson.at);
      continue;
    }
    if (stack.length > 0) replayStack(move, stack);
    else replayFollow(move);
    for (const [status, path] of move.changes) {
      if (status !== 'A' || !path.startsWith('notes/')) continue;
      expect(
        !notesAdded.has(path) || restoredNotes.has(path),
        `dropped work came back: ${path} in ${move.to}`,
      );
      notesAdded.add(path);
    }
  }

  const closingRuns = new Map(
    [...runs.values()].flatMap((run) => (run.outcome === 'done' ? [[run.beadId, run.id]] : [])),
  );
  for (const { id } of seeds) {
    const found = history.files.get(fileOf(id));
    if (deleted.has(id) || (droppedAt.has(id) && !present.has(id)))
      expect(!found, `dropped work came back: ${id}`);
    else if (beads.get(id)?.status === 'closed')
      expect(
        found && found === present.get(id) && found === closingRuns.get(id),
        `closed without its change: ${id}`,
      );
    else expect(!found, `landed but not closed: ${id}`);
  }
  for (const [run, { id }] of logged('taken-out', 'run'))
    expect(history.files.get(fileOf(id)) !== run, `dropped work came back: ${id}, which was reverted`);
  const droppedNotes = logged('drop-note', 'detail');
  for (const path of logged('note', 'detail').keys()) {
    if (droppedNotes.has(path)) expect(!history.files.has(path), `dropped work came back: ${path}`);
    else expect(history.files.has(path), `the base was not followed: ${path}`);
  }
}
