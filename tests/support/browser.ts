// Free of vitest, so that benchmarks and other scripts can use it too.
import { chromium, type Browser } from 'playwright-core';
import { findProgram } from './programs.ts';

/** Undefined where there is no browser. `npm test` installs one. */
export const browserPath =
  process.env.CHROMIUM_PATH ??
  findProgram(
    'chromium',
    'chromium-browser',
    'google-chrome',
    '/Applications/Chromium.app/Contents/MacOS/Chromium',
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  );

export function launchBrowser(): Promise<Browser> {
  if (!browserPath) throw new Error('Found no Chromium. Install one, or set CHROMIUM_PATH.');
  return chromium.launch({ executablePath: browserPath, args: ['--disable-gpu', '--disable-quic'] });
}
