// Usage: npm run record:release [-- DIST]
//
// Has a build, by default this checkout's, leave a project in mid-flight on each ledger, and keeps them in
// tests/releases/VERSION/ with its Compose files. Run it once for each release, on the build that is released.
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { shellWord } from '../../shared/support/text.ts';
import { startBdFixture } from '../support/bd-fixture.ts';
import { openFolder, ROOT } from '../support/folder.ts';
import { leaveInMidFlight, save } from './mid-flight.ts';

const [dist = join(ROOT, 'dist')] = process.argv.slice(2);
const release: string = JSON.parse(readFileSync(join(dist, '../package.json'), 'utf8')).version;

for (const name of ['docker-compose.yml', 'deploy'])
  cpSync(join(dist, '..', name), join(import.meta.dirname, release, 'compose', name), { recursive: true });

const bd = await startBdFixture();
try {
  for (const createLedger of [undefined, bd.createLedger]) {
    const project = openFolder({ createLedger, redisUrl: '', dist: resolve(dist) });
    try {
      const folder = join(import.meta.dirname, release, project.kind);
      // Rouse notes where its bd is, and no path of this machine belongs in the files.
      const bin = dirname(
        project.write('../bin/bd', `#!/bin/sh\nexec ${shellWord(bd.site.bin)} "$@"\n`, 0o755),
      );
      project.env.PATH = `${bin}:${project.env.PATH}`;
      await leaveInMidFlight(project, release);
      rmSync(folder, { recursive: true, force: true });
      await save(project, folder);
      console.log(`Wrote ${folder}`);
    } finally {
      await project.dispose();
    }
  }
} finally {
  await bd.stop();
}
