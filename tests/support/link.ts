import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** A way to a Redis on loopback that can be cut as a network is: without a word to either end. */
export async function openLink(redisUrl: string) {
  const { hostname, port } = new URL(redisUrl);
  const sockets = new Set<Socket>();
  let isCut = false;
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: hostname, port: Number(port), noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from.on('data', (data) => isCut || to.write(data)).on('error', () => undefined);
      from.on('close', () => [sockets.delete(from), isCut || to.destroy()]);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const dropAll = () => sockets.forEach((socket) => socket.destroy());
  return {
    url: redisUrl.replace(`:${port}`, `:${(server.address() as AddressInfo).port}`),
    cut: () => void (isCut = true),
    /** Connections that have lost data cannot go on. */
    mend() {
      dropAll();
      isCut = false;
    },
    close: () => [server.close(), dropAll()],
  };
}

export type Link = Awaited<ReturnType<typeof openLink>>;
