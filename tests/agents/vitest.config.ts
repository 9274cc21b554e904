import { defineConfig } from 'vitest/config';

// The files do not end in .test.ts, which keeps them out of `npm test`.
export default defineConfig({
  test: { include: ['tests/agents/*.real.ts'], testTimeout: 300_000, maxWorkers: 1, reporters: 'verbose' },
});
