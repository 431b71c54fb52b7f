import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { defineConfig } from 'vite';

const precompress = {
  name: 'precompress',
  writeBundle({ dir }, bundle) {
    for (const name of Object.keys(bundle).filter((file) => /\.(js|css)$/.test(file)))
      writeFileSync(join(dir, `${name}.gz`), gzipSync(readFileSync(join(dir, name))));
  },
};

export default defineConfig({
  plugins: [precompress],
  resolve: { tsconfigPaths: true },
  build: {
    outDir: '../../dist/apps/dashboard',
    emptyOutDir: true,
    // The content security policy allows no `data:` URL.
    assetsInlineLimit: 0,
    cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
    chunkSizeWarningLimit: 800,
    rolldownOptions: {
      // Only the files of the shared libraries that the dashboard uses are bundled.
      treeshake: { moduleSideEffects: (id) => !/\/libs\/(contracts|engine)\//.test(id) },
      checks: { moduleLevelDirective: false },
    },
  },
});
