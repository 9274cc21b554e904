import { EnvHttpProxyAgent, type Dispatcher } from 'undici';

/** Node's own `fetch` knows nothing of the proxy variables that git heeds. This host is never behind the proxy. */
export function proxyDispatcher(): Dispatcher {
  const listed = process.env.no_proxy ?? process.env.NO_PROXY ?? '';
  return new EnvHttpProxyAgent({ noProxy: listed === '*' ? listed : `${listed},localhost,127.0.0.1` });
}
