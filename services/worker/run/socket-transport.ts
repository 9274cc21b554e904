import { connect } from 'node:net';
import { resultOf, type Transport, type Reply } from '../../../shared/protocol/client.ts';
import { RouseError } from '../../../shared/support/errors.ts';

/** Set by a run's own `bd` and `rouse`, and by nothing else. */
export const RUN_SOCKET = 'ROUSE_RUN_SOCKET';

/** Carries requests from inside a run to its worker, with a connection for each. */
export function socketTransport(path: string): Transport {
  return (request) =>
    new Promise<Reply>((resolve, reject) => {
      const gone = (): void =>
        reject(new RouseError('superseded', 'This run has ended, so it can change nothing more.'));
      let reply = '';
      connect(path)
        .setEncoding('utf8')
        .on('data', (chunk: string) => (reply += chunk))
        .on('end', () => (reply.endsWith('\n') ? resolve(JSON.parse(reply) as Reply) : gone()))
        .on('error', gone)
        .end(JSON.stringify(request));
    }).then(resultOf);
}
