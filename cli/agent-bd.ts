#!/usr/bin/env node
// The `bd` on an agent's PATH. It loads next to nothing, since an agent calls it often.
import { RUN_SOCKET, socketTransport } from '../services/worker/run/socket-transport.ts';
import { createClient } from '../shared/protocol/client.ts';
import { messageOf } from '../shared/support/errors.ts';
import { sendBd } from './bd-client.ts';
import { quietOnClosedPipe } from './output/pipe.ts';

quietOnClosedPipe();
// The worker says who is calling, and names each request.
const client = createClient(socketTransport(process.env[RUN_SOCKET] ?? ''), { actor: '', request: '' });
sendBd(client, process.argv.slice(2)).catch((error: unknown) => {
  process.stderr.write(`Error: ${messageOf(error)}\n`);
  process.exitCode = 1;
});
