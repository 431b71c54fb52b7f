import { createKafka, ensureTopics } from './bus/kafka-client.js';
import { waitFor } from './concurrency/wait-for.js';
import { databaseSchema, type EnvironmentVariables, kafkaSchema, readSettings } from './config.js';
import { connectDatabase } from './start.js';

/** Brings the database up to date and, where brokers are named, creates the missing topics. */
export async function migrate(variables: EnvironmentVariables): Promise<{ migrations: string[]; topics: number }> {
  const kafka = variables.KAFKA_BROKERS ? readSettings(kafkaSchema, variables) : undefined;
  const database = await connectDatabase(readSettings(databaseSchema, variables).DATABASE_URL);
  const migrations = await database.migrate().finally(() => database.destroy());
  const topics = kafka && (await waitFor('Kafka', () => ensureTopics(createKafka(kafka, 'agentdrift-migrate'), kafka)));
  return { migrations, topics: topics?.size ?? 0 };
}
