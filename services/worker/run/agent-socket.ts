// The agent's own `bd` and `rouse` reach the ledger service through this, so that its calls pass the one lock from any host.
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { checkRequest } from '../../../shared/protocol/check-request.ts';
import { replyOf, type Caller, type Transport } from '../../../shared/protocol/client.ts';
import { RouseError } from '../../../shared/support/errors.ts';
import { newId } from '../../../shared/support/ids.ts';
import { retryWhileUnavailable, type Service } from '../../../shared/support/loop.ts';
import { packagePath } from '../../../shared/support/package.ts';
import { shellWord, tryJson } from '../../../shared/support/text.ts';
import { MINUTE } from '../../../shared/support/time.ts';
import type { Masker } from '../process/mask.ts';
import { RUN_SOCKET } from './socket-transport.ts';

const MAX_REQUEST_LENGTH = 16 * 2 ** 20;
const RETRY_FOR_MS = 2 * MINUTE;
const SCRIPTS = { bd: packagePath('dist/agent-bd.cjs'), rouse: packagePath('dist/rouse.cjs') };

export interface AgentSocketOptions {
  path: string;
  binDir: string;
  transport: Transport;
  caller: Omit<Caller, 'request'>;
  masker: Masker;
}

function writeCommands({ path, binDir, caller }: AgentSocketOptions): void {
  const settings = `${RUN_SOCKET}=${shellWord(path)} BD_ACTOR=${shellWord(caller.actor)}`;
  for (const [name, script] of Object.entries(SCRIPTS)) {
    const line = `${settings} exec ${shellWord(process.execPath)} ${shellWord(script)} "$@"`;
    writeFileSync(join(binDir, name), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  }
}

export async function openAgentSocket(options: AgentSocketOptions): Promise<Service> {
  const { path, transport, caller, masker } = options;
  const closed = new AbortController();
  const sockets = new Set<Socket>();
  const inHand = new Set<Promise<unknown>>();

  const forward = async (text: string): Promise<unknown> => {
    if (text.length > MAX_REQUEST_LENGTH)
      throw new RouseError('invalid', 'The request is larger than 16 MiB.');
    const sent = tryJson(text);
    if (sent === undefined) throw new RouseError('invalid', 'The request is not JSON.');
    // Checked here as well as in the ledger service, since masking and sending on need a shape that is known.
    const checked = checkRequest({ ...Object(sent), caller: { ...caller, request: newId('req') } });
    const request = { ...checked, input: masker.deep(checked.input) };
    return retryWhileUnavailable(() => transport(request), closed.signal, RETRY_FOR_MS);
  };

  const server = createServer({ allowHalfOpen: true }, (socket) => {
    let text = '';
    sockets.add(socket);
    socket
      .setEncoding('utf8')
      .on('error', () => undefined)
      .on('close', () => sockets.delete(socket))
      .on('data', (chunk: string) => (text += text.length > MAX_REQUEST_LENGTH ? '' : chunk))
      .on('end', () => {
        const answering = replyOf(() => forward(text)).then((reply) => {
          inHand.delete(answering);
          socket.end(`${JSON.stringify(reply)}\n`);
        });
        inHand.add(answering);
      });
  });
  mkdirSync(dirname(path), { mode: 0o700 });
  writeCommands(options);
  await once(server.listen(path), 'listening');
  return {
    async stop() {
      closed.abort();
      server.close();
      for (const socket of sockets) socket.destroy();
      rmSync(dirname(path), { recursive: true, force: true });
      await Promise.all(inHand);
    },
  };
}
