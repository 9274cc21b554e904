import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { DIALECTS, TURN, type Move } from './dialects.ts';

export interface Question {
  /** The whole request: system prompt, history and tools. */
  body: string;
  /** How many tool calls this conversation has had answered. */
  step: number;
  headers: IncomingHttpHeaders;
}

export interface Refusal {
  status: number;
  error: Record<string, unknown>;
  headers?: Record<string, string>;
}

/** A `broken` answer is a stream that is cut off. */
export type Answer = Move | Refusal | { broken: true };
export type Script = (question: Question) => Answer | Promise<Answer>;

export interface Model {
  url: string;
  /** Every request for a turn, in order. */
  log: Question[];
  close(): void;
}

/** A model on loopback that speaks the APIs of all the programs and does what `script` says. */
export async function startModel(script: Script): Promise<Model> {
  const log: Question[] = [];
  const server = createServer((request, response) => {
    const answer = async (): Promise<void> => {
      const body = await text(request);
      const dialect = DIALECTS.find(({ path }) => request.url?.split('?')[0]?.endsWith(path));
      if (request.method !== 'POST' || !dialect) return void response.writeHead(404).end();

      // OpenCode also asks for a title, with no tools.
      const question = { body, step: body.split(dialect.toolResult).length - 1, headers: request.headers };
      const isTurn = /"tools":\[\{/.test(body);
      if (isTurn) log.push(question);
      const move: Answer = isTurn ? await script(question) : { say: 'A title' };
      if ('broken' in move)
        return void response
          .writeHead(200, { 'content-type': 'text/event-stream' })
          .write(': \n\n', () => response.destroy());
      if ('status' in move) {
        response.writeHead(move.status, { 'content-type': 'application/json', ...move.headers });
        return void response.end(JSON.stringify({ type: 'error', error: move.error }));
      }
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      for (const event of dialect.events(move, move.bill ?? TURN, body)) {
        response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
      }
      response.end(dialect.ending);
    };
    answer().catch((error: unknown) => response.writeHead(400).end(String(error)));
  });
  // As a proxy, it ends each tunnel at itself.
  server.on('connect', (_, socket: Socket) => {
    socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    server.emit('connection', socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    log,
    close: () => server.close().closeAllConnections(),
  };
}
