import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** The batch API of Git LFS with its basic transfers, on loopback. */
export async function startLfsServer(seeds: string[]) {
  const stored = new Map(
    seeds.map((content) => [createHash('sha256').update(content).digest('hex'), content]),
  );
  const server = createServer(async (request, response) => {
    const [body, oid] = [await text(request), request.url!.slice(1)];
    if (request.method === 'GET') return response.end(stored.get(oid));
    if (request.method === 'PUT') return response.end(void stored.set(oid, body));
    if (oid !== 'objects/batch') return response.writeHead(404).end();
    const { operation, objects } = JSON.parse(body);
    const answers = objects.map((object: { oid: string }) => ({
      ...object,
      actions: { [operation]: { href: `${url}/${object.oid}` } },
    }));
    response
      .setHeader('Content-Type', 'application/vnd.git-lfs+json')
      .end(JSON.stringify({ objects: answers }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, contents: () => [...stored.values()] };
}
