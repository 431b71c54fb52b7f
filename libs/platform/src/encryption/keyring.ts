import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { brotliCompress, brotliDecompress, createBrotliCompress } from 'node:zlib';
import { FAST_BROTLI } from '@agentdrift/traces';

const compress = promisify(brotliCompress);
const decompress = promisify(brotliDecompress);

const FORMAT = 1;
const ID_END = 5;
const NONCE_END = ID_END + 12;
const TAG_BYTES = 16;

export const SEALED_HEADER_BYTES = NONCE_END;
export const sealedKeyIdSql = (column: string): string => `encode(substr(${column}, 2, ${ID_END - 1}), 'hex')`;

const derive = (secret: string, use: string, bytes: number): Buffer =>
  Buffer.from(hkdfSync('sha256', secret, 'agentdrift', use, bytes));

/** What a sealed value belongs to. It opens for no other project or purpose. */
export interface Binding {
  projectId: number;
  purpose: string;
}

const bindingBytes = ({ projectId, purpose }: Binding): Buffer => Buffer.from(`${purpose}:${projectId}`);

export class MissingKeyError extends Error {
  constructor(readonly keyId: string) {
    super(`Data is encrypted with key ${keyId}, which is not in AGENTDRIFT_ENCRYPTION_KEYS. Add that key to the list.`);
  }
}

/**
 * Compresses and encrypts with AES-256-GCM. The first secret seals, and all of them open.
 * A sealed value is: format (1 byte), key id (4), nonce (12), ciphertext, tag (16).
 */
export class Keyring {
  private keys = new Map<string, Buffer>();

  constructor(secrets: readonly string[]) {
    this.use(secrets);
  }

  get activeId(): string {
    return this.keys.keys().next().value!;
  }

  use(secrets: readonly string[]): void {
    this.keys = new Map(secrets.map((secret) => [derive(secret, 'id', 4).toString('hex'), derive(secret, 'key', 32)]));
  }

  has(keyId: string): boolean {
    return this.keys.has(keyId);
  }

  seal(binding: Binding, plain: string | Buffer): Promise<Buffer> {
    return compress(plain, FAST_BROTLI).then((compressed) => this.encrypt(binding, compressed));
  }

  /** Seals the pieces as one value, without ever holding all of them uncompressed. */
  async sealPieces(binding: Binding, pieces: Iterable<string>): Promise<Buffer> {
    return this.encrypt(binding, await buffer(Readable.from(pieces).compose(createBrotliCompress(FAST_BROTLI))));
  }

  async open(binding: Binding, sealed: Buffer): Promise<Buffer> {
    return decompress(this.decrypt(binding, sealed), { chunkSize: FAST_BROTLI.chunkSize });
  }

  /** The same content under the active key. Gives undefined for a value that is damaged. */
  reseal(binding: Binding, sealed: Buffer): Buffer | undefined {
    try {
      return this.encrypt(binding, this.decrypt(binding, sealed));
    } catch (error) {
      if (error instanceof MissingKeyError) throw error;
      return undefined;
    }
  }

  private encrypt(binding: Binding, compressed: Buffer): Buffer {
    const { activeId } = this;
    const nonce = randomBytes(NONCE_END - ID_END);
    const cipher = createCipheriv('aes-256-gcm', this.keys.get(activeId)!, nonce).setAAD(bindingBytes(binding));
    const header = [Buffer.of(FORMAT), Buffer.from(activeId, 'hex'), nonce];
    return Buffer.concat([...header, cipher.update(compressed), cipher.final(), cipher.getAuthTag()]);
  }

  private decrypt(binding: Binding, sealed: Buffer): Buffer {
    if (sealed[0] !== FORMAT || sealed.length < NONCE_END + TAG_BYTES) throw new Error('Not a sealed value');
    const keyId = sealed.toString('hex', 1, ID_END);
    const key = this.keys.get(keyId);
    if (!key) throw new MissingKeyError(keyId);
    const decipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(ID_END, NONCE_END));
    decipher.setAAD(bindingBytes(binding)).setAuthTag(sealed.subarray(-TAG_BYTES));
    const compressed = decipher.update(sealed.subarray(NONCE_END, -TAG_BYTES));
    decipher.final();
    return compressed;
  }
}
