// Usage: node dolt-relay.mjs PORT SOCKET
//
// Sits between bd and MariaDB. bd calls Dolt's version-control procedures with any number of
// arguments, which no MariaDB procedure can take, so those calls are made harmless on the way.
// It is a process of its own because tests call bd synchronously, which would block a relay of theirs.
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [port, socket] = process.argv.slice(2);

// A MySQL packet is a 3-byte length, a sequence number, and for a statement a command byte and its text.
const HEADER = 4;
const TEXT = HEADER + 1;

/** The new text is as long as the old and keeps its placeholders, so nothing else has to change. */
function defuse(packet) {
  const call = /^\s*CALL DOLT_(ADD|COMMIT)\(/.exec(packet.toString('latin1', TEXT, TEXT + 64));
  if (call) packet.write('DO CONCAT('.padEnd(call[0].length), TEXT, 'latin1');
  return packet;
}

createServer({ noDelay: true }, (bd) => {
  const server = connect(socket);
  let rest = Buffer.alloc(0);
  const nextEnd = () => (rest.length < HEADER ? Infinity : HEADER + rest.readUIntLE(0, 3));
  bd.on('data', (chunk) => {
    rest = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    for (let end = nextEnd(); end <= rest.length; end = nextEnd()) {
      server.write(defuse(rest.subarray(0, end)));
      rest = rest.subarray(end);
    }
  });
  // A killed bd resets its connection; closing both ends is all there is to do.
  bd.on('close', () => server.destroy());
  pipeline(server, bd, () => {});
}).listen(Number(port), '127.0.0.1', () => console.log('listening'));
