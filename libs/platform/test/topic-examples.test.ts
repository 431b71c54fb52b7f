import { readFileSync } from 'node:fs';
import { TOPICS } from '@agentdrift/contracts';
import { EnvelopeCodec } from '../src/bus/envelope.js';
import { Keyring } from '../src/encryption/keyring.js';

// Each example is a message as a released cluster wrote it to Kafka. Such messages can still be on a topic after an
// upgrade, so never edit one: when a topic's items change, add another.
const examplesOf = ({ name }) => JSON.parse(readFileSync(`libs/contracts/examples/${name}.json`, 'utf8'));
const codec = new EnvelopeCodec(new Keyring(['a-key-that-seals-only-the-example-messages']));

describe.each(TOPICS)('the topic $name', (topic) => {
  describe.each(examplesOf(topic))('as $written_by wrote it', ({ item, message }) => {
    const { timestamp, headers, sealed_value_base64 } = message;

    it('fits the schema, which names all of its fields', () => expect(topic.schema.parse(item)).toEqual(item));

    it('is still read', async () => {
      const value = topic.sealed ? Buffer.from(sealed_value_base64, 'base64') : Buffer.from(JSON.stringify(item));
      const decoded = await codec.decode(topic, { timestamp, headers, value }, 'example');
      expect(decoded.message).toMatchObject({ projectId: 1, items: [item] });
    });

    it('is still written with the same key and headers', async () => {
      const [written] = await codec.encode(topic, 1, [item]);
      expect([written.key, Object.keys(written.headers)]).toEqual([message.key, Object.keys(headers)]);
    });
  });
});
