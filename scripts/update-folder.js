import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const TEMPORARY_SUFFIX = '.partial';

/**
 * Makes a folder hold exactly these files, given as a map from relative path to content and written in that order.
 * A server may be running from the folder, so a file is never missing or half-written: an unchanged one is left alone,
 * a changed one is replaced by a rename, and those no longer wanted are removed last.
 */
export function updateFolder(folder, files) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of files) {
    const path = join(folder, name);
    if (existsSync(path) && readFileSync(path).equals(Buffer.from(content))) continue;
    const temporary = `${path}.${process.pid}${TEMPORARY_SUFFIX}`;
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(temporary, content);
    renameSync(temporary, path);
  }

  const wanted = new Set([...files.keys()].map((name) => join(folder, name)));
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    // A temporary file may belong to another build that is running now.
    if (entry.isFile() && !wanted.has(path) && !path.endsWith(TEMPORARY_SUFFIX)) rmSync(path, { force: true });
  }
}
