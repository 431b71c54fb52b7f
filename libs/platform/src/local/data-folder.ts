import { randomBytes } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { SetupError } from '../setup-error.js';

const SECRET_FILES = { AGENTDRIFT_ADMIN_KEY: 'admin.key', AGENTDRIFT_ENCRYPTION_KEYS: 'encryption.keys' };
type SecretName = keyof typeof SECRET_FILES;

/** Where local mode keeps its database and its generated secrets. */
export class DataFolder {
  readonly path: string;
  private readonly isDefault: boolean;

  constructor(path: string | undefined) {
    const named = path || process.env.AGENTDRIFT_DATA_DIR;
    this.isDefault = !named;
    this.path = resolve(named || envPaths('agentdrift', { suffix: '' }).data);
  }

  /** Simulated agents stay out of the default folder, where they would page the first integration that is added. */
  get forDemo(): DataFolder {
    return this.isDefault ? new DataFolder(join(this.path, 'demo')) : this;
  }

  get postgresPath(): string {
    return join(this.path, 'postgres');
  }

  secretPath(name: SecretName): string {
    return join(this.path, SECRET_FILES[name]);
  }

  readSecret(name: SecretName): string | undefined {
    const path = this.secretPath(name);
    return existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined;
  }

  /** The folder's secret, which is generated on first use. */
  secret(name: SecretName): string {
    try {
      mkdirSync(this.path, { recursive: true, mode: 0o700 });
      return this.readSecret(name) ?? this.generate(name);
    } catch (error) {
      throw new SetupError(`Cannot use the data folder ${this.path}: ${(error as Error).message}`);
    }
  }

  /** Replaces the folder's encryption keys, durably. */
  saveKeys(secrets: readonly string[]): void {
    const path = this.secretPath('AGENTDRIFT_ENCRYPTION_KEYS');
    writeFileSync(`${path}.new`, `${secrets.join('\n')}\n`, { mode: 0o600, flush: true });
    renameSync(`${path}.new`, path);
    const folder = openSync(this.path, 'r');
    fsyncSync(folder);
    closeSync(folder);
  }

  /** Writes through a hard link, which appears whole or not at all, and never replaces a secret that another start has just written. */
  private generate(name: SecretName): string {
    const secret = randomBytes(32).toString('hex');
    const draft = `${this.secretPath(name)}.${process.pid}`;
    try {
      writeFileSync(draft, `${secret}\n`, { mode: 0o600, flush: true });
      linkSync(draft, this.secretPath(name));
    } finally {
      rmSync(draft, { force: true });
    }
    return secret;
  }
}
