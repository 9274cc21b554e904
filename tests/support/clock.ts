// Makes the time of day jump for the processes of one test. The machine's own clock is never touched.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const preload = (file: string) => `
  const { readFileSync } = require('node:fs');
  const Real = Date;
  const now = () => Real.now() + Number(readFileSync(${JSON.stringify(file)}, 'utf8'));
  globalThis.Date = new Proxy(Real, {
    construct: (_, args, target) => Reflect.construct(Real, args.length > 0 ? args : [now()], target),
    get: (_, key) => (key === 'now' ? now : Real[key]),
  });`;

/** Node processes that are started with `env` see each jump at once. Their monotonic clocks go on as before. */
export function jumpingClock(dir: string) {
  const [file, script] = [join(dir, 'clock-offset'), join(dir, 'clock.cjs')];
  let offset = 0;
  const jump = (ms: number) => {
    writeFileSync(`${file}.next`, String((offset += ms)));
    renameSync(`${file}.next`, file);
  };
  jump(0);
  writeFileSync(script, preload(file));
  return { env: { NODE_OPTIONS: `--require ${script}` }, jump };
}
