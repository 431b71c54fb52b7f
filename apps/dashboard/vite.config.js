import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { defineConfig } from 'vite';
import { updateFolder } from '../../scripts/update-folder.js';

const SERVED_FOLDER = fileURLToPath(new URL('../../dist/apps/dashboard', import.meta.url));
const PAGE = 'index.html';

/** Vite empties the folder that it builds into, so it builds elsewhere, and this updates what a server may be serving. */
const publish = {
  name: 'publish',
  writeBundle(_options, { [PAGE]: page, ...assets }) {
    const files = new Map();
    for (const [name, asset] of Object.entries(assets)) {
      const content = asset.type === 'chunk' ? asset.code : asset.source;
      files.set(name, content);
      if (/\.(js|css)$/.test(name)) files.set(`${name}.gz`, gzipSync(content));
    }
    // The page comes last, so that the assets that it names are already there.
    updateFolder(SERVED_FOLDER, files.set(PAGE, page.source));
  },
};

export default defineConfig({
  plugins: [publish],
  // A write in node_modules makes npm distrust its index of the packages, which slows every `npx`. Vite's default way of
  // loading this file writes there too, so the build passes `--configLoader native`.
  cacheDir: '../../.cache/vite',
  resolve: { tsconfigPaths: true },
  build: {
    outDir: '../../.cache/dashboard',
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
