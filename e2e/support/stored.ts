import { readFileSync } from 'node:fs';
import { brotliDecompressSync } from 'node:zlib';
import { queryOnce } from '@agentdrift/testbed';
import { Redis } from 'ioredis';
import { Kafka, logLevel } from 'kafkajs';
import { Keyring } from '../../libs/platform/src/encryption/keyring.js';
import { bindingOf } from '../../libs/platform/src/encryption/sealed-column.js';
import { SEALED } from './sealed-columns.js';

export const sql = (app, text, parameters?) => queryOnce(app.databaseUrl, text, parameters);

export const keysOf = (app) =>
  (app.variables.AGENTDRIFT_ENCRYPTION_KEYS ?? readFileSync(`${app.dataFolder}/encryption.keys`, 'utf8'))
    .trim()
    .split(/[\s,]+/);

/** Every row of every table, the job queues' too, with bytes written as text. */
export async function tables(app) {
  const names = await sql(
    app,
    `SELECT format('%I.%I', schemaname, tablename) AS name FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')`,
  );
  const selects = names.map(
    ({ name }) => `SELECT '${name}' AS name, string_agg(t::text, E'\\n') AS text FROM ${name} t`,
  );
  const asText = (_, hex) => Buffer.from(hex, 'hex').toString('latin1');
  const rows = await sql(app, selects.join(' UNION ALL '));
  return Object.fromEntries(
    rows.map(({ name, text }) => [name.replace('public.', ''), (text ?? '').replace(/\\x([\da-f]+)/g, asText)]),
  );
}

/** What somebody who has the keys can read besides. */
export async function unsealed(app, secrets = keysOf(app)) {
  const keyring = new Keyring(secrets);
  const places = {};
  for (const sealed of Object.values(SEALED)) {
    const { table, column, project } = sealed;
    const rows = await sql(
      app,
      `SELECT ${project} AS project, ${column} AS value FROM ${table} WHERE ${column} IS NOT NULL`,
    );
    const opened = await Promise.all(rows.map(({ project, value }) => keyring.open(bindingOf(sealed, project), value)));
    const decoded = (_, base64) => Buffer.from(base64, 'base64').toString();
    places[`${table}.${column}`] = opened.join('\n').replace(/"value_base64":"([^"]*)"/g, decoded);
  }
  const states = await sql(app, 'SELECT state FROM watches');
  return { ...places, 'watches.state': states.map(({ state }) => brotliDecompressSync(state)).join('\n') };
}

export async function redisContent(app) {
  const redis = new Redis(app.variables.REDIS_URL);
  const readers = {
    string: (key) => redis.get(key),
    hash: (key) => redis.hgetall(key),
    list: (key) => redis.lrange(key, 0, -1),
    set: (key) => redis.smembers(key),
    zset: (key) => redis.zrange(key, 0, -1),
    stream: (key) => redis.xrange(key, '-', '+'),
  };
  const keys = await redis.keys(`*${app.variables.AGENTDRIFT_TOPIC_PREFIX}*`);
  const content = await Promise.all(keys.map(async (key) => [key, await readers[await redis.type(key)]?.(key)]));
  redis.disconnect();
  return JSON.stringify(content);
}

export const kafkaOf = (app) => new Kafka({ brokers: [app.variables.KAFKA_BROKERS], logLevel: logLevel.NOTHING });

/** Every message so far on each of the deployment's topics. */
export async function topicMessages(app) {
  const kafka = kafkaOf(app);
  const [admin, consumer] = [
    kafka.admin(),
    kafka.consumer({ groupId: app.topic(`reader-${Date.now()}`), maxWaitTimeInMs: 100 }),
  ];
  const topics = (await admin.listTopics()).filter((topic) => topic.startsWith(app.topic('')));
  const offsets = await Promise.all(topics.map((topic) => admin.fetchTopicOffsets(topic)));
  const ends = new Map(
    topics.flatMap((topic, at) =>
      offsets[at].flatMap(({ partition, high }) => (high === '0' ? [] : [[`${topic} ${partition}`, Number(high)]])),
    ),
  );
  const messages = [];
  await consumer.subscribe({ topics, fromBeginning: true });
  await new Promise((done) => {
    void consumer.run({
      eachMessage: async ({ topic, partition, message }) => {
        messages.push({ topic, ...message });
        if (Number(message.offset) + 1 === ends.get(`${topic} ${partition}`)) ends.delete(`${topic} ${partition}`);
        if (ends.size === 0) done();
      },
    });
  });
  await Promise.all([admin.disconnect(), consumer.disconnect()]);
  return messages;
}

export const placesWith = (places, text) => Object.keys(places).filter((name) => places[name].includes(text));
