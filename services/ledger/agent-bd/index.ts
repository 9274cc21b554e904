// A `bd` that passes the one lock from anywhere: an agent's own, and `rouse bd` where there is no bd to run.
import type { Caller } from '../../../shared/protocol/client.ts';
import { sha256 } from '../../../shared/support/ids.ts';
import type { WritableStore } from '../writable-store.ts';
import { Call, type Printed } from './call.ts';
import { claimOrClose, closeBeads, commentOn } from './claims.ts';
import { EMBEDDED_READS } from './embedded-reads.ts';
import { EMBEDDED_WRITES } from './embedded-writes.ts';
import { EVERYDAY, isEmbeddedRead, parse, recognise, type BdCommand } from './grammar.ts';
import { passRead, passWrite } from './passthrough.ts';

export interface BdRequest {
  args: string[];
  /** The text of the files that an earlier answer asked for. */
  files?: [path: string, text: string][];
}

/** The caller's files may be on another host, so the answer can be a request for them. */
export type BdAnswer = Printed | { needs: string[] };

/** bd's own key is the first words alone, so that one note would overwrite another that begins alike. */
function keyFor(note: string): string {
  const words = note.toLowerCase().match(/[a-z\d]{1,20}/g) ?? [];
  return [...words.slice(0, 5), sha256(note).slice(0, 6)].join('-');
}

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
  { args, files }: BdRequest,
  caller: Caller,
): Promise<BdAnswer> {
  const command = recognise(args);
  if (!command.writes) return read(store, command, caller);

  const { name, rest } = command;
  const call = new Call(store, name, parse(name, rest), caller);
  if (!files && call.paths.length > 0) return { needs: call.paths };
  call.inline(new Map(files));
  if (name === 'remember' && !call.flags.has('key')) call.flags.set('key', [keyFor(call.words.join(' '))]);
  if (name === 'close') return closeBeads(call);
  if (name === 'comments add') return commentOn(call);
  const { ledger } = store;
  const write = (): Promise<Printed> =>
    ledger.upstream ? passWrite(ledger.upstream, name, call) : EMBEDDED_WRITES[name](call, ledger);
  return name === 'update' ? claimOrClose(call, write) : write();
}
