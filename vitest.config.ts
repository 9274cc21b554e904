import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/**/*.test.ts'],
    globalSetup: 'tests/support/global-setup.ts',
    // Most tests drive real processes, which a loaded machine slows several times over.
    testTimeout: 120_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 30_000 } },
    // Many tests wait for leases and polls, which leaves a core free for a third.
    maxWorkers: 3,
    // The tests start Rouse thousands of times, and Node would compile it anew for each.
    env: { NODE_COMPILE_CACHE: join(import.meta.dirname, '.cache/compiled') },
  },
});
