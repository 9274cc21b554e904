import { EnvHttpProxyAgent, type Dispatcher } from 'undici';

/** Heeds the proxy variables as git does, which Node's own `fetch` does only if it is asked to. This host is never behind the proxy. */
export function proxyDispatcher(): Dispatcher {
  const listed = process.env.no_proxy ?? process.env.NO_PROXY ?? '';
  return new EnvHttpProxyAgent({ noProxy: `${listed},localhost,127.0.0.1,::1` });
}
