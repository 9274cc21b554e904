import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/compose/*.real.ts'],
    globalSetup: 'tests/support/global-setup.ts',
    testTimeout: 900_000,
    hookTimeout: 180_000,
  },
});
