import { defineConfig } from 'vite';

export default defineConfig({
  logLevel: 'warn',
  build: {
    outDir: '../../../dist/dashboard',
    emptyOutDir: true,
    // The page's policy allows no font from a data: address.
    assetsInlineLimit: 0,
    license: { fileName: 'licences.md' },
    chunkSizeWarningLimit: 700,
    reportCompressedSize: false,
    // Directives such as "use client" mean nothing without a server that renders.
    rolldownOptions: { checks: { pluginTimings: false, moduleLevelDirective: false } },
  },
});
