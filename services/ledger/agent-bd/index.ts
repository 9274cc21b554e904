// A `bd` that passes the one lock from anywhere: an agent's own, and `rouse bd` where there is no bd to run.
import type { Input, Output } from '../../../shared/protocol/catalog.ts';
import type { Caller } from '../../../shared/protocol/client.ts';
import type { WritableStore } from '../writable-store.ts';
import { Call, type Printed } from './call.ts';
import { claimOrClose, closeBeads, commentOn } from './claims.ts';
import { EMBEDDED_READS } from './embedded-reads.ts';
import { EVERYDAY, isEmbeddedRead, parse, recognise, type BdCommand } from './grammar.ts';
import { passRead } from './passthrough.ts';
import { answerSessionHook } from './session-hooks.ts';
import { write } from './write.ts';

function read(store: WritableStore, { name, rest }: BdCommand, caller: Caller): Promise<Printed> | Printed {
  const { upstream } = store.ledger;
  if (upstream) return passRead(store, upstream, [...name.split(' '), ...rest], caller);
  if (isEmbeddedRead(name)) return EMBEDDED_READS[name](new Call(store, name, parse(name, rest), caller));
  const offer = `This is Rouse's embedded ledger. Its bd offers: ${EVERYDAY}.\n`;
  return ['help', 'version'].includes(name)
    ? { status: 0, stdout: offer, stderr: '' }
    : { status: 1, stdout: '', stderr: `There is no 'bd ${name}' here. ${offer}` };
}

export async function runBd(
  store: WritableStore,
  { args, files }: Input<'bd'>,
  caller: Caller,
): Promise<Output<'bd'>> {
  const hooked = caller.run === undefined ? undefined : await answerSessionHook(store, args, caller);
  if (hooked) return hooked;
  const command = recognise(args);
  if (!command.writes) return read(store, command, caller);

  const { name, rest } = command;
  const call = new Call(store, name, parse(name, rest), caller);
  if (!files && call.paths.length > 0) return { needs: call.paths };
  call.inline(new Map(files));
  if (name === 'close') return closeBeads(call);
  if (name === 'comments add') return commentOn(call);
  return name === 'update' ? claimOrClose(call, () => write(name, call)) : write(name, call);
}
