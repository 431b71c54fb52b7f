import { hash } from 'node:crypto';
import { inGroups, type Topic } from '@agentdrift/contracts';
import type { Message } from 'kafkajs';
import type { Database } from '../database/database.js';
import { isRegisteredKey } from '../encryption/encryption-keys.js';
import { type Binding, type Keyring, MissingKeyError } from '../encryption/keyring.js';
import type { ForeignMessage, Parcel } from './bus.js';
import type { KafkaRecord } from './kafka-records.js';

const ENVELOPE_HEADER = 'agentdrift-envelope';
const ENVELOPE_VERSION = '1';
const PROJECT_HEADER = 'agentdrift-project-id';
/** On a topic that anyone may read: the message's digest, sealed, which shows that a service wrote it. */
const PROOF_HEADER = 'agentdrift-proof';
/** Before compression. A trace that is larger than this fits alone, since its limit is on its compressed size. */
const ENVELOPE_BYTES = 890_000;

const binding = (topic: Topic<never>, projectId: number): Binding => ({ projectId, purpose: topic.name });

export interface Decoded<Item> {
  message: Parcel<Item> | ForeignMessage;
  /** In bytes, uncompressed. */
  size: number;
}

/** Writes a topic's items as Kafka messages, and reads them back. */
export class EnvelopeCodec {
  constructor(
    private readonly keyring: Keyring,
    private readonly database: Database,
  ) {}

  encode<Item>(topic: Topic<Item>, projectId: number, items: readonly Item[]): Promise<Message[]> {
    const headers = { [ENVELOPE_HEADER]: ENVELOPE_VERSION, [PROJECT_HEADER]: String(projectId) };
    if (!topic.sealed) {
      const signing = items.map(async (item) => {
        const value = JSON.stringify(item);
        const proof = (await this.keyring.seal(binding(topic, projectId), hash('sha256', value))).toString('base64');
        return { headers: { ...headers, [PROOF_HEADER]: proof }, key: `${projectId}/${topic.key?.(item)}`, value };
      });
      return Promise.all(signing);
    }
    const texts = items.map((item) => JSON.stringify(item));
    const sealing = inGroups(texts, ENVELOPE_BYTES, (text) => Buffer.byteLength(text) + 1).map((some) =>
      this.keyring.seal(binding(topic, projectId), `[${some.join(',')}]`),
    );
    return Promise.all(sealing).then((values) => values.map((value) => ({ headers, value })));
  }

  async decode<Item>(topic: Topic<Item>, record: Omit<KafkaRecord, 'offset'>, origin: string): Promise<Decoded<Item>> {
    const { timestamp, headers, value, tooLarge, unreadable } = record;
    // A producer chooses its message's time, and may have none or a wrong one.
    const sentAt = timestamp > 0 ? Math.min(timestamp, Date.now()) : Date.now();
    const foreign = (problem?: string): Decoded<Item> => ({
      message: { origin, sentAt, headers, value, tooLarge, problem },
      size: Object.entries(headers).reduce((sum, [name, text]) => sum + name.length + text.length, value.length),
    });
    const version = headers[ENVELOPE_HEADER];
    if (version === undefined) return foreign(unreadable);
    if (tooLarge !== undefined) return foreign(tooLarge);
    if (version !== ENVELOPE_VERSION) return foreign('an envelope of a version that this release does not read');
    const projectId = Number(headers[PROJECT_HEADER]);
    try {
      const sealed = topic.sealed ? value : Buffer.from(headers[PROOF_HEADER] ?? '', 'base64');
      const opened = (await this.keyring.open(binding(topic, projectId), sealed)).toString();
      if (!topic.sealed && opened !== hash('sha256', value)) throw new Error('its proof is for another message');
      const items = topic.sealed ? (JSON.parse(opened) as Item[]) : [JSON.parse(value.toString()) as Item];
      return { message: { projectId, sentAt, items }, size: topic.sealed ? opened.length : value.length };
    } catch (error) {
      // The message is sound, and has to wait for a replica that has been given the new key.
      if (error instanceof MissingKeyError && (await isRegisteredKey(this.database, error.keyId))) throw error;
      const cause = error instanceof SyntaxError ? 'not valid JSON' : (error as Error).message;
      return foreign(`an envelope that cannot be opened: ${cause}`);
    }
  }
}
