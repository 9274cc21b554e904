// With `hosts`, a sandbox has no network. Its one way out is this proxy, from Anthropic's sandbox runtime.
import type { Server } from 'node:http';
import type { Socket } from 'node:net';

export interface Proxy {
  /** Not yet listening. */
  server: Server;
  close(): void;
}

export async function createProxy(hosts: string[]): Promise<Proxy> {
  const [
    { createHttpProxyServer },
    { matchesDomainPatternWithPort },
    { createResolvedAddressGuard },
    parent,
  ] = await Promise.all([
    import('@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js'),
    import('@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js'),
    import('@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js'),
    import('@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js'),
  ]);
  // It refuses a listed name that resolves to this host, unless that address is listed too.
  const guard = createResolvedAddressGuard({ allowedDomains: hosts });
  const server = createHttpProxyServer({
    filter(port, host) {
      const name = parent.isValidHost(host) && parent.canonicalizeHost(host);
      return Boolean(name && hosts.some((pattern) => matchesDomainPatternWithPort(name, port, pattern)));
    },
    lookupFor: (port) => guard.lookupFor(port),
    parentProxy: parent.resolveParentProxy(),
  });
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  return {
    server,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** A program's own servers on the loopback address are reached without the proxy. */
export function proxyVariables(port: number): Record<string, string> {
  const [url, own] = [`http://127.0.0.1:${port}`, 'localhost,127.0.0.1,::1'];
  const settings = { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: own };
  const inBothCases = Object.entries(settings).flatMap(([name, value]): [string, string][] => [
    [name, value],
    [name.toLowerCase(), value],
  ]);
  return { ...Object.fromEntries(inBothCases), NODE_USE_ENV_PROXY: '1' };
}

/** The listed services of this host itself. */
export function loopbackServices(hosts: string[]): { host: string; port: number }[] {
  const listed = hosts.flatMap((entry) => {
    const [, host, port] = /^(localhost|127\.0\.0\.1|\[::1\]):(\d+)$/.exec(entry) ?? [];
    return host ? { host, port: Number(port) } : [];
  });
  return [...new Map(listed.map((service) => [service.port, service])).values()];
}
