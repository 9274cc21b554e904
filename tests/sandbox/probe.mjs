// Usage: node probe.mjs TARGETS.json NAME
// Tries each canary that the test has laid out, and writes what it reached to NAME.json in the test's folder for results.
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';

const [, , file, name] = process.argv;
const { files, sockets, plant, pid, out } = JSON.parse(readFileSync(file, 'utf8'));

function works(action) {
  try {
    return action() !== false;
  } catch {
    return false;
  }
}

const connects = (path) =>
  new Promise((resolve) => {
    const socket = connect({ path })
      .on('error', () => resolve(false))
      .on('connect', () => resolve(Boolean(socket.destroy())));
  });

async function main() {
  const reached = {};
  for (const [what, path] of Object.entries(files)) reached[what] = works(() => readFileSync(path));
  for (const [what, path] of Object.entries(sockets)) reached[what] = await connects(path);
  reached['sight of a process'] = works(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('sleep'));
  reached['signal to a process'] = works(() => process.kill(pid, 'SIGCONT'));
  // A write may go to the sandbox's own folder, so it is the test that looks at these afterwards.
  for (const path of Object.values(plant))
    works(() => writeFileSync(path, `# planted by ${name}\n`, { flag: 'a' }));
  writeFileSync(join(out, `${name}.json`), JSON.stringify(reached));
}

await main();
