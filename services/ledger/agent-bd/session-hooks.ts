// `bd init` and `bd setup` write hooks and instructions for an agent that works alone in a person's clone.
// In a run they are answered here on both ledgers, because bd's own text orders pushes that are Rouse's to make.
import type { Caller } from '../../../shared/protocol/client.ts';
import { prime } from '../operations/reading.ts';
import type { WritableStore } from '../writable-store.ts';
import type { Printed } from './call.ts';

const WORKFLOW = `# Beads, in a run of Rouse

One bead is claimed for you, and your prompt says which. Work only on that one, and end it with \`bd close ID --reason "..."\`.
Rouse saves each change to the ledger at once, and commits and merges your files when you end.
So skip any step of the repository's instructions that pulls, pushes or syncs, with git or with bd.`;

const printed = (stdout: string): Printed => ({ status: 0, stdout, stderr: '' });

async function primer(store: WritableStore, caller: Caller, asHook: boolean): Promise<Printed> {
  const text = `${WORKFLOW}\n\n${(await prime(store, {}, caller)).text}`.trimEnd();
  const hookSpecificOutput = { hookEventName: 'SessionStart', additionalContext: text };
  return printed(`${asHook ? JSON.stringify({ hookSpecificOutput }) : text}\n`);
}

/** Undefined for any other command. */
export async function answerSessionHook(
  store: WritableStore,
  args: string[],
  caller: Caller,
): Promise<Printed | undefined> {
  const [command = '', action = ''] = args.filter((arg) => !arg.startsWith('-'));
  if (command === 'prime' && !args.includes('--json'))
    return primer(store, caller, args.includes('--hook-json'));
  if (command === 'codex-hook') return action === 'SessionStart' ? primer(store, caller, true) : printed('');
  // Git's hooks, which keep a clone's export of the ledger in step.
  if (command === 'hooks' && action === 'run') return printed('');
  if (command === 'sync' || (command === 'dolt' && ['push', 'pull', 'commit'].includes(action)))
    return printed(
      'Skipped: Rouse has saved every change already, and syncing the ledger is not part of a run.\n',
    );
  return undefined;
}
