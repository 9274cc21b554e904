import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import type { Settings } from '../../shared/config/settings.ts';
import { messageOf, RouseError } from '../../shared/support/errors.ts';
import type { Service } from '../../shared/support/loop.ts';
import { MINUTE, SECOND } from '../../shared/support/time.ts';

const EVERYWHERE = ['0.0.0.0', '::'];

export interface Port extends Service {
  server: Server;
  /** For a browser on this host, or on the host that publishes this container's port. */
  url: string;
  /** Requests wait until this is called. */
  answerWith(listener: RequestListener): void;
}

export function urlOf({ host, port }: Pick<Settings, 'host' | 'port'>): string {
  return `http://${EVERYWHERE.includes(host) ? '127.0.0.1' : isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Listens before there is anything to serve, so that a port which is taken stops a start that has changed nothing. */
export async function takePort({ host, port }: Pick<Settings, 'host' | 'port'>): Promise<Port> {
  const early: Parameters<RequestListener>[] = [];
  const server = createServer({ requestTimeout: MINUTE, keepAliveTimeout: 72 * SECOND }, (...exchange) =>
    early.push(exchange),
  );
  await once(server.listen(port, host), 'listening').catch((error: NodeJS.ErrnoException) => {
    throw new RouseError(
      'invalid',
      error.code === 'EADDRINUSE'
        ? `Port ${port} on ${host} is taken. Choose another with --port or ROUSE_PORT; if Rouse has it, 'rouse open' prints the link.`
        : `Cannot listen on ${host}, port ${port} (ROUSE_HOST, ROUSE_PORT): ${messageOf(error)}.`,
    );
  });
  return {
    server,
    url: urlOf({ host, port: (server.address() as AddressInfo).port }),
    answerWith(listener) {
      server.removeAllListeners('request').on('request', listener);
      for (const exchange of early.splice(0)) listener(...exchange);
    },
    async stop() {
      server.close().closeAllConnections();
    },
  };
}
